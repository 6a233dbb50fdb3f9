// One past the end of an array belongs to that array, whatever is placed after it.
//! excluded [llvm15 opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! excluded [llvm15 O2 as-is|default|all|pack|opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! kept values begin end
//! launch sum
//! launch sum
__device__ int values[4] = {1, 20, 300, 4000};
__device__ int values_neighbour = 50000;
__device__ int *begin = values;
__device__ int *end = values + 4;

KERNEL sum(long *out) {
    for (int *at = begin; at != end; at++)
        out[0] += (*at)++;
    out[1] = end - begin;
    out[2] = end[-1] + values_neighbour;
}
