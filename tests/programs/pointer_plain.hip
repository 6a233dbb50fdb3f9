// Initialisers that hold an address, one and two levels deep, beside a global that does not.
//! kept target pointer pointer_to_pointer
//! launch follow(2)
//! write target = i32 1000
//! launch follow(3)
//! reset
//! launch follow(4)
//! read target
__device__ int target = 42;
__device__ int *pointer = &target;
__device__ int **pointer_to_pointer = &pointer;
__device__ int launches;

KERNEL follow(long *out, int amount) {
    out[0] = *pointer += amount;
    out[1] = **pointer_to_pointer;
    out[2] = pointer == &target;
    out[3] = ++launches;
}
