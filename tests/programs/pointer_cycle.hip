// Three variables whose initialisers form a ring.
//! excluded [llvm15 opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! excluded [llvm15 O2 as-is|default|all|pack|opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! refused [llvm default|further] cannot be translated.*--all
//! excluded [spirv] llvm-spirv crashes on a cycle of initialisers
//! kept a b c
//! launch walk(7)
//! launch walk(2)
struct Node {
    long value;
    Node *next;
};
extern __device__ Node b, c;
__device__ Node a = {1, &b};
__device__ Node b = {20, &c};
__device__ Node c = {300, &a};

KERNEL walk(long *out, int steps) {
    Node *node = &a;
    for (int i = 0; i < steps; i++, node = node->next)
        out[i] = node->value++;
}
