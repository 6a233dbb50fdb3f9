// One literal is both printed and read as data.
//! excluded [llvm15 spirv] llvm-spirv-15 takes printf for an ordinary function outside OpenCL C
//! excluded [pocl as-is] PoCL cannot link a printf whose format is in global space
//! translate [llvm19|llvm22] --spirv-ext=+SPV_EXT_relaxed_printf_string_address_space
//! launch report(1)
//! launch report(3)
NOINLINE __device__ int letter(int index) { return "shared"[index]; }

KERNEL report(long *out, int index) {
    out[0] = letter(index);
    printf("%s %d\n", "shared", index);
}
