// From LLVM 20 these are `constant`, yet folding their initial values would lose the host's.
//! refused_step [llvm22 pocl as-is] is a constant
//! launch apply(10)
//! write scale = i32 -4
//! write filter::taps+4 = f32 8.5 0.25
//! launch apply(10)
//! reset
//! launch apply(10)
__constant__ int scale = 3;
namespace filter {
__constant__ float taps[3] = {1.0f, 2.0f, 4.0f};
}

KERNEL apply(long *out, int x) {
    out[0] = x * scale;
    for (int i = 0; i < 3; i++)
        out[1 + i] = (long)(filter::taps[i] * 4 * x);
}
