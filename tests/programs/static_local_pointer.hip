// A static local that starts out pointing at a global, and moves.
//! kept queue .*cursor
//! launch take
//! launch take
//! reset
//! launch take
__device__ long queue[5] = {9, 8, 7, 6, 5};

NOINLINE __device__ long pop() {
    static long *cursor = &queue[1];
    return *cursor++;
}

KERNEL take(long *out) {
    out[0] = pop();
    out[1] = pop();
}
