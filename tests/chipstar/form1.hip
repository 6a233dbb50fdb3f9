// The program behind form2.ll and form3.ll, before chipStar's passes.
__device__ long counter = 5, table[4] = {10, 20, 30, 40}, *cursor = &table[2];
__device__ const char *word = "hi";
__device__ long zeros[1 << 20];

__device__ NOINLINE long ticket() {
    static long next = 100;
    return next++ + counter++;
}

KERNEL step(long *out) {
    out[0] = ticket();
    out[1] = (*cursor)++;
    out[2] = word[1];
    out[3] = zeros[(1 << 20) - 1]++;
}
