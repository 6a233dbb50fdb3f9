// Pointers that leave a loop which the driver unrolls, by each way that leads to a phi.
//! only llvm22 O2 llvm target llvmpipe, llvm22 O2 spirv runtime amd, llvm19 O0 llvm target amd
//! excluded [as-is|default|all|pack|opt] only a target or a runtime repairs this
//! flags -fno-unroll-loops
//! launch past_a_test(1)
//! launch into_the_next_loop(2)
//! launch as_a_number(1)
//! launch as_a_result(1)
//! launch in_an_object(1)
//! launch in_an_array(1)
//! launch worked_out_twice(3)
#define FOUR_TIMES(statement) { int turn = 0; do { statement; } while (++turn < 4); }

KERNEL past_a_test(long *out, int wanted) {
    long *p = out;
    if (wanted) FOUR_TIMES(*p = 1; p += p[1] + 2)
    *p = 7;
}

KERNEL into_the_next_loop(long *out, int count) {
    long *p = out;
    FOUR_TIMES(*p = 1; p += p[1] + 2)
    do *p = 7, p += p[1] + 1; while (--count);
}

KERNEL as_a_number(long *out, int wanted) {
    unsigned long address = (unsigned long)out;
    long *p = out;
    if (wanted) FOUR_TIMES(*p = 1; p += p[1] + 2; address = (unsigned long)p)
    *(long *)address = 7;
}

NOINLINE __device__ long *step(long *p) { return p + p[1] + 2; }
NOINLINE __device__ long *fill(long *p, int wanted) {
    if (!wanted) return p;
    FOUR_TIMES(*p = 1; p = step(p))
    return p;
}
KERNEL as_a_result(long *out, int wanted) { *fill(out, wanted) = 7; }

struct Cursor {
    long *at;
    int moves;
    NOINLINE __device__ void advance() { moves++, at += at[1] + 2; }
};
KERNEL in_an_object(long *out, int wanted) {
    Cursor cursor;
    cursor.at = out, cursor.moves = 0;
    if (wanted) FOUR_TIMES(*cursor.at = 1; cursor.advance())
    *cursor.at = cursor.moves;
}

KERNEL in_an_array(long *out, int wanted) {
    long *ends[2];
    ends[0] = out, ends[1] = out + 20;
    if (wanted) FOUR_TIMES(*ends[0] = *ends[1] = 1; ends[0] += out[1] + 2; ends[1] += out[1] + 1)
    *ends[0] = 7, *ends[1] = 8;
}

// No pointer leaves the first loop, until the driver finds that the same ones are wanted later.
KERNEL worked_out_twice(long *out, int count) {
    __shared__ long even[4], odd[4];
    FOUR_TIMES(even[turn] = turn + count; odd[turn] = 10 * turn + count)
    long *from = even, *to = odd;
    do {
        to[count] += from[count];
        long *swapped = from;
        from = to, to = swapped;
    } while (--count);
    out[0] = from[1], out[1] = to[2], out[2] = from[3];
}
