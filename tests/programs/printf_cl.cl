// OpenCL C's formats are in constant space already, and stay there.
//! launch report(3)
//! launch report(4)
global int total = 10;

kernel void report(global long *out, int amount) {
    out[0] = total += amount;
    printf("%s is now %d\n", "total", total);
}
