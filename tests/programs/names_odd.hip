// Names that need quoting, or look like numbers or other syntax.
//! flags [oracle] -DSYMBOL(name)=
//! write spaced as has space; and @more = i32 -10
//! launch show
//! read quoted as say "hi", %0
//! read numeric as 7up
#ifndef SYMBOL
#define SYMBOL(name) __asm__(name)
#endif
__device__ int spaced SYMBOL("has space; and @more") = 1;
__device__ int quoted SYMBOL("say \"hi\", %0") = 2;
__device__ int numeric SYMBOL("7up") = 3;

KERNEL show(long *out) {
    out[0] = spaced;
    out[1] = quoted *= 11;
    out[2] = numeric *= 13;
}
