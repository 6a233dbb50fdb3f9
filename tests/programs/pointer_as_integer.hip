// Addresses as integers: in an initialiser, and computed by a kernel.
//! kept values address
//! launch follow(1)
//! launch follow(2)
__device__ int values[4] = {5, 6, 7, 8};
__device__ size_t address = (size_t)&values[1];

KERNEL follow(long *out, int index) {
    out[0] = ++*(int *)address;
    out[1] = *(int *)((size_t)values + sizeof(int) * index);
    out[2] = address - (size_t)values;
}
