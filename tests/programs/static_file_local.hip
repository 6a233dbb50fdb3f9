// File-local variables, with the same names as those of static_file_local_cl.
//! launch step(3)
//! launch step(4)
static __device__ int count = 9;
namespace {
__device__ long history[3] = {1, 2, 3};
}

static NOINLINE __device__ void record(int value) { history[count++ % 3] += value; }

KERNEL step(long *out, int value) {
    record(value);
    for (int i = 0; i < 3; i++)
        out[i] = history[i];
    out[3] = count;
}
