// Function-local statics: in a helper, in a kernel, and two of the same name.
//! launch step
//! launch step
//! reset
//! launch step
NOINLINE __device__ int next_ticket() {
    static int count = 100;
    return count++;
}

NOINLINE __device__ long next_square() {
    static long count;
    count++;
    return count * count;
}

KERNEL step(long *out) {
    static short launches = -5;
    out[0] = next_ticket();
    out[1] = next_square();
    out[2] = next_square();
    out[3] = ++launches;
}
