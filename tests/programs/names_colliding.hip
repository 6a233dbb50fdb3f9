// Names that globargs or chipStar would pick, and globals named like a parameter or a block.
//! write __globargs_pack = i32 500
//! launch show(2)
//! read __globargs_pack
//! read out
//! flags -fno-discard-value-names
__device__ int __globargs_pack = 1;
__device__ int __unnamed_0 = 2;
__device__ int all = 3;
__device__ int out = 4;
__device__ int entry = 5;
__device__ int call = 6;

NOINLINE __device__ int helper(int all) { return all * 100 + ::all++ + call++; }

KERNEL show(long *out, int entry) {
    out[0] = ++__globargs_pack + __unnamed_0;
    out[1] = helper(entry);
    out[2] = ::out += ::entry;
}
