// A global cleared with memset.
//! excluded [llvm15|llvm19 opt] llvm-spirv 15 and 19 leave their memset constant out of the interface
//! launch clear(1)
//! read blocks
struct Block {
    long words[12];
};
__device__ Block blocks[2] = {{{1, 2, 3}}, {{4, 5, 6}}};

KERNEL clear(long *out, int which) {
    out[0] = blocks[which].words[2];
    blocks[which] = Block{};
}
