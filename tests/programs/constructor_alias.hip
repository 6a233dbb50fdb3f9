// Clang calls a constructor that is defined outside its class by an alias.
//! excluded [spirv] llvm-spirv cannot translate an alias of a function
//! launch make
__device__ int made;
struct Part {
    int size;
    __device__ Part(int size);
};
NOINLINE __device__ Part::Part(int size) : size(size) { made++; }

KERNEL make(long *out) {
    Part small(5), large(60);
    out[0] = made;
    out[1] = small.size + large.size;
}
