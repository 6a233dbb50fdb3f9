#include <hip/hip_runtime.h>

__managed__ int total = 4;
template <int N> __managed__ int each = N;

__global__ void add(int amount) { total += amount, each<4> += amount; }

void add_in_other_file(int amount) { add<<<1, 1>>>(amount); }
