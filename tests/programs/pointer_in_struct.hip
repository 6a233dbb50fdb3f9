// Addresses inside nested structs and arrays, between plain fields and nulls.
//! excluded [pocl as-is|default] PoCL crashes on, or miscompiles, these addresses in initialisers
//! kept small large views
//! launch walk
//! launch walk
__device__ int small[2] = {1, 2};
__device__ int large[5] = {10, 20, 30, 40, 50};
struct View {
    char tag;
    struct {
        int *data;
        short count;
    } span;
};
__device__ View views[3] = {{'s', {small, 2}}, {'n', {nullptr, 0}}, {'l', {large, 5}}};

KERNEL walk(long *out) {
    for (int v = 0; v < 3; v++) {
        out[v] = views[v].tag;
        out[3 + v] = views[v].span.data == nullptr;
        for (int i = 0; i < views[v].span.count; i++)
            out[6 + v] += views[v].span.data[i]++;
    }
}
