// At -O2 these helpers are marked as touching no argument memory, which lowering makes false.
//! launch step(6)
//! launch step(9)
//! read stored
__device__ int stored = 1;

NOINLINE __device__ void put(int value) { stored = value; }
NOINLINE __device__ int get() { return stored; }

KERNEL step(long *out, int value) {
    int before = get();
    put(value);
    int between = get();
    put(between * 2 + before);
    out[0] = before;
    out[1] = between;
    out[2] = get();
}
