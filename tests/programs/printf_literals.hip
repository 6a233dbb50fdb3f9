// In HIP a format and its %s literals start out in global space, where no driver wants them.
//! excluded [llvm15 spirv] llvm-spirv-15 takes printf for an ordinary function outside OpenCL C
//! excluded [pocl as-is] PoCL cannot link a printf whose format is in global space
//! translate [llvm19|llvm22] --spirv-ext=+SPV_EXT_relaxed_printf_string_address_space
//! launch report(3)
//! launch report(4)
__device__ int total = 10;

NOINLINE __device__ void announce(int amount) { printf("adding %d; 100%% %s\n", amount, "sure"); }

KERNEL report(long *out, int amount) {
    announce(amount);
    out[0] = total += amount;
    printf("%s is now %d, %5s|%x\n", "total", total, "ok", 255);
}
