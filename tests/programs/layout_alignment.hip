// Alignments up to a page, between single bytes.
//! excluded [pocl as-is] PoCL ignores alignments above 128
//! launch misalignment
//! launch misalignment
__device__ char a_byte = 1;
alignas(4096) __device__ char b_page[5] = {2};
__device__ char c_byte = 3;
alignas(256) __device__ int d_line = 4;
alignas(4096) __device__ long e_page = 5;

// Not inlined, and through a volatile, so that the compiler cannot assume the answer.
NOINLINE __device__ long remainder(const void *place, size_t alignment) {
    volatile size_t address = (size_t)place;
    return address % alignment;
}

KERNEL misalignment(long *out) {
    out[0] = remainder(b_page, 4096);
    out[1] = remainder(&d_line, 256);
    out[2] = remainder(&e_page, 4096);
    out[3] = a_byte++ + 10 * b_page[0]++ + 100 * c_byte++ + 1000 * d_line++ + 10000 * e_page++;
}
