// An address stored in one launch, and used in the next by a kernel that does not name its target.
//! kept even odd
//! launch choose(1)
//! launch use
//! launch choose(2)
//! launch use
//! launch use
//! read odd
__device__ int even[2] = {2, 4};
__device__ int odd[2] = {1, 3};
__device__ int *chosen;

KERNEL choose(long *out, int number) {
    out[0] = chosen == nullptr;
    chosen = number % 2 ? &odd[1] : &even[1];
}

KERNEL use(long *out) { out[0] = *chosen *= 10; }
