// The symbol API, a graph and a reset, on variables that chipStar's own passes get wrong.
#include "check.h"

struct Node {
    long value;
    Node *next;
    const char *label;
};
extern __device__ Node second;
__device__ Node first = {1, &second, "a"};
__device__ Node second = {20, &first, "b"};
__constant__ int scale = 2;
__device__ long all = 7;
__device__ long host_only = 11;
template <class T> __device__ T registered = 5;

__device__ __attribute__((noinline)) long ticket() {
    alignas(4096) static long next = 100;
    return next++ + (reinterpret_cast<size_t>(&next) % 4096) * 1000;
}

__global__ void walk(long *out) {
    *out = scale * first.next->value++ + first.next->next->label[0] + ticket() + all++ + registered<int>;
}

int main() {
    CHECK(result_of(walk) == 40 + 'a' + 100 + 7 + 5);

    int three = 3;
    OK(hipMemcpyToSymbol(HIP_SYMBOL(scale), &three, sizeof three));
    OK(hipMemcpyToSymbol(HIP_SYMBOL(registered<int>), &three, sizeof three));
    CHECK(result_of(walk) == 63 + 'a' + 101 + 8 + 3);

    Node copy;
    void *address;
    OK(hipMemcpyFromSymbol(&copy, HIP_SYMBOL(first), sizeof copy));
    OK(hipGetSymbolAddress(&address, HIP_SYMBOL(second)));
    CHECK(copy.next == address);
    long value;
    OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(host_only), sizeof value));
    CHECK(value == 11);

    long *out;
    OK(hipMalloc(&out, sizeof *out));
    void *arguments[] = {&out};
    hipKernelNodeParams parameters = {};
    parameters.func = reinterpret_cast<void *>(walk);
    parameters.gridDim = parameters.blockDim = dim3(1);
    parameters.kernelParams = arguments;
    hipGraph_t graph;
    hipGraphNode_t node;
    hipGraphExec_t executable;
    OK(hipGraphCreate(&graph, 0));
    OK(hipGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
    OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    OK(hipGraphLaunch(executable, 0));
    OK(hipDeviceSynchronize());
    OK(hipMemcpy(&value, out, sizeof value, hipMemcpyDeviceToHost));
    CHECK(value == 66 + 'a' + 102 + 9 + 3);

    OK(hipDeviceReset());
    CHECK(result_of(walk) == 40 + 'a' + 100 + 7 + 5);
    puts("PASSED");
}
