// Names that need quoting, are not ASCII, or look like numbers or other syntax.
//! write spaced as has space; and @more = i32 -10
//! write größe = i32 64
//! launch show
//! read quoted as say "hi", %0
//! read numeric as 7up
//! read 計数
//! flags [oracle] -DSYMBOL(name)=
#ifndef SYMBOL
#define SYMBOL(name) __asm__(name)
#endif
__device__ int spaced SYMBOL("has space; and @more") = 1;
__device__ int quoted SYMBOL("say \"hi\", %0") = 2;
__device__ int numeric SYMBOL("7up") = 3;
__device__ int größe = 4;
__device__ int 計数 = 5;

NOINLINE __device__ int erhöhen() { return 計数 += größe; }

KERNEL show(long *out) {
    out[0] = spaced;
    out[1] = quoted *= 11;
    out[2] = numeric *= 13;
    out[3] = erhöhen();
}
