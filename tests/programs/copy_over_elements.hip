// Copies that start at one element or member, and go on over the next.
//! excluded [opt] llvm-spirv writes an invalid module for the memsets that opt makes
//! launch array(5)
//! launch members(1)
//! launch any_length(12)
__device__ int source[4] = {100, 200, 300, 400};
struct Triple {
    int a, b, c;
};

KERNEL array(long *out, int x) {
    int own[8], *start = own, saved[2];
    for (int i = 0; i < 8; i++) own[i] = x + i;
    __builtin_memcpy(saved, start + 5, 8);
    own[6] = 0;
    __builtin_memcpy(start, source, 12);
    __builtin_memset(start + 3, 0, 8);
    for (int i = 0; i < 8; i++) out[i] = own[i];
    out[8] = saved[1];
}

KERNEL members(long *out, int x) {
    __shared__ Triple shared;
    Triple own = {x, x, x};
    shared.c = x;
    __builtin_memcpy(&own.b, source, 8);
    __builtin_memcpy(&shared.b, source + 2, 8);
    out[0] = own.c + 1000 * shared.c;
}

KERNEL any_length(long *out, int length) {
    int own[4] = {1, 2, 3, length};
    own[2] = length;
    __builtin_memcpy(&own[0], source, length);
    out[0] = own[2] + own[3];
}
