// Constructors run once, in order, after the initial bytes, and again after a reset.
//! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
//! excluded [spirv] llvm-spirv drops constructor lists
//! flags [llvm15|llvm19|llvm22] -fgpu-allow-device-init
//! launch show
//! launch show
//! reset
//! launch show
__device__ int next = 5;

struct Ticket {
    int number;
    NOINLINE __device__ Ticket(int step) : number(next += step) {}
};
__device__ Ticket first(1), second(10);

KERNEL show(long *out) {
    out[0] = first.number;
    out[1] = second.number++;
    out[2] = next;
}
