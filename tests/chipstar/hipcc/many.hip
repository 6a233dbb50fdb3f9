// More host-visible variables in one kernel than SPIR-V has parameters.
#include "check.h"

#define TEN(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7) m(n##8) m(n##9)
#define HUNDRED(m, n) TEN(m, n##0) TEN(m, n##1) TEN(m, n##2) TEN(m, n##3) TEN(m, n##4) \
    TEN(m, n##5) TEN(m, n##6) TEN(m, n##7) TEN(m, n##8) TEN(m, n##9)
#define EACH(m) HUNDRED(m, 1) HUNDRED(m, 2) HUNDRED(m, 3)
#define DEFINE(n) __device__ int v##n = n;
#define ADD(n) +v##n++

EACH(DEFINE)
__global__ void sum(long *out) { *out = 0 EACH(ADD); }

int main() {
    const long total = (100 + 399) * 150;
    CHECK(result_of(sum) == total);
    int zero = 0;
    OK(hipMemcpyToSymbol(HIP_SYMBOL(v399), &zero, sizeof zero));
    CHECK(result_of(sum) == total + 300 - 400);
    puts("PASSED");
}
