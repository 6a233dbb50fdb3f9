// Mostly zeros, which clang writes as a struct of the values and a zero tail.
//! excluded [pocl as-is|runtime] PoCL takes minutes to build this initialiser
//! launch probe(2)
//! launch probe(99999)
//! launch probe(99999)
//! reset
//! launch probe(99999)
__device__ int sparse[100000] = {1, 0, 3};
struct Gapped {
    long head;
    char gap[1000];
    long tail;
};
__device__ Gapped gapped = {-1, {}, -2};

KERNEL probe(long *out, int index) {
    out[0] = sparse[index]++;
    out[1] = gapped.head + gapped.tail + gapped.gap[index % 1000]++;
}
