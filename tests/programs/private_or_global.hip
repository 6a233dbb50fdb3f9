// A helper whose generic pointer is private on some calls and global on others.
//! launch bump(3)
//! launch bump(4)
//! read shared_value
__device__ int shared_value = 50;

NOINLINE __device__ int add(int *place, int amount) { return *place += amount; }

KERNEL bump(long *out, int amount) {
    int own = 7;
    out[0] = add(&own, amount);
    out[1] = add(&shared_value, own);
    out[2] = add(&own, shared_value);
}
