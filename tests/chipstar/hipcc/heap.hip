// Trees of objects that outlast their launch, walked and deleted by virtual calls.
#include "check.h"

#include <new>

struct Term {
    __device__ virtual long value() const = 0;
    __device__ virtual ~Term() {}
};
struct alignas(256) Leaf : Term {
    long number;
    __device__ Leaf(long number) : number(number) {}
    __device__ long value() const override { return number + (long)this % 256; }
};
struct Sum : Term {
    Term *left, *right;
    __device__ Sum(Term *left, Term *right) : left(left), right(right) {}
    __device__ long value() const override { return left->value() + right->value(); }
    __device__ ~Sum() override { delete left, delete right; }
};

__device__ Term *terms[64];
__device__ Term *range(int from, int to) {
    if (from == to) return new Leaf(from);
    int middle = (from + to) / 2;
    return new Sum(range(from, middle), range(middle + 1, to));
}
__global__ void make(long *out) { terms[threadIdx.x] = range(0, threadIdx.x), *out = 0; }
__global__ void check_and_delete(long *out) {
    long n = threadIdx.x;
    *out = 0;
    __syncthreads();
    if (terms[n]->value() != n * (n + 1) / 2) *out = 1;
    delete terms[n];
}

__global__ void all_of_it(long *out, int bytes) {
    char *volatile first = (char *)malloc(bytes);
    char *volatile second = new (std::nothrow_t{}) char[bytes];
    *out = 2 * !!first + !!second;
    free(first);
    delete[] second;
}

int main() {
    CHECK(result_of(make, 64) == 0);
    CHECK(result_of(all_of_it, 1, 8 << 20) == 0);
    CHECK(result_of(check_and_delete, 64) == 0);
    CHECK(result_of(all_of_it, 1, 8 << 20) == 2);
    CHECK(result_of(all_of_it, 1, 4 << 20) == 3);
    CHECK(result_of(make, 64) == 0);
    OK(hipDeviceReset());
    CHECK(result_of(all_of_it, 1, 8 << 20) == 2);
    puts("PASSED");
}
