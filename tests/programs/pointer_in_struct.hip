// Addresses inside nested structs and arrays, between plain fields and nulls.
//! excluded [llc spirv] the back end crashes on its initialisers
//! excluded [pocl as-is|default] PoCL crashes on, or miscompiles, these addresses in initialisers
//! kept small large views
//! launch walk(0)
//! launch walk(1)
//! launch walk(2)
__device__ int small[2] = {1, 2};
__device__ int large[5] = {10, 20, 30, 40, 50};
struct View {
    char tag;
    int *spare;
    struct {
        int *data;
        short count;
    } span;
};
__device__ View views[3] = {
    {'s', nullptr, {small, 2}}, {'m', small, {large + 3, 2}}, {'l', nullptr, {large, 5}}};

KERNEL walk(long *out, int which) {
    View &view = views[which];
    out[0] = view.tag;
    out[1] = view.spare == nullptr;
    out[2] = view.span.data[0]++;
    out[3] = view.span.data[view.span.count - 1]++;
}
