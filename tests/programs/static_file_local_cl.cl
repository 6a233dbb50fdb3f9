// File-local and function-local statics in OpenCL C.
//! launch advance(3)
//! launch advance(4)
//! reset
//! launch advance(5)
static global int count = -20;

static __attribute__((noinline)) long record(int value) {
    static global long history[3] = {7, 8, 9};
    return history[value % 3] += count++;
}

kernel void advance(global long *out, int value) {
    out[0] = record(value);
    out[1] = record(value + 1);
    out[2] = count;
}
