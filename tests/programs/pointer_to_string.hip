// A table of string literals.
//! excluded [llvm15 opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! excluded [llvm15 O2 as-is|default|all|pack|opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! kept names \.str.*
//! launch spell(0)
//! launch spell(2)
__device__ const char *names[3] = {"zero", "one", "semi;colon @two\n"};

KERNEL spell(long *out, int which) {
    for (int i = 0; names[which][i]; i++)
        out[i] = names[which][i];
}
