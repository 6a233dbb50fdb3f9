// Bools, including a static that the optimiser shrinks to one bit.
//! launch toggle(1)
//! launch toggle(2)
//! read flags
//! reset
//! launch toggle(0)
__device__ bool flags[3] = {true, false, true};

NOINLINE __device__ int first_time() {
    static int answer = 25;
    int before = answer;
    answer = 75;
    return before;
}

KERNEL toggle(long *out, int index) {
    flags[index] = !flags[index];
    for (int i = 0; i < 3; i++)
        out[i] = flags[i];
    out[3] = first_time();
}
