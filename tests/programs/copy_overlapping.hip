// memmove, in both directions. LLVM's back end writes it as a plain copy.
//! excluded [pocl] PoCL garbles a memmove itself
//! excluded [llvm15 default|all|pack|opt] llvm-spirv 15 puts the variable for a memmove out of order
//! launch short_moves(1)
//! launch long_moves(3, 90)
//! launch long_moves(-2, 90)
//! launch whole_variable(2)
__device__ unsigned char bytes[128];

__device__ long digest(const unsigned char *from, int count) {
    unsigned long sum = 0;
    for (int i = 0; i < count; i++) sum = sum * 31 + from[i];
    return sum;
}

KERNEL short_moves(long *out, int step) {
    __shared__ unsigned char tile[16];
    unsigned char own[16];
    for (int i = 0; i < 16; i++) bytes[i] = tile[i] = own[i] = i * step + 1;
    __builtin_memmove(bytes + 3, bytes + step, 7);
    __builtin_memmove(tile + 3, tile + step, 7);
    __builtin_memmove(own + step, own + 3, 7);
    __builtin_memmove(own + 9, own + 7, 6);
    out[0] = digest(bytes, 16), out[1] = digest(tile, 16), out[2] = digest(own, 16);
}

KERNEL long_moves(long *out, int shift, int length) {
    for (int i = 0; i < 128; i++) bytes[i] = i;
    __builtin_memmove(bytes + 8 + shift, bytes + 8, length);
    out[0] = digest(bytes, 128);
    __builtin_memmove(bytes + 8 + shift, bytes + 8, 101);
    out[1] = digest(bytes, 128);
}

KERNEL whole_variable(long *out, int step) {
    struct {
        unsigned char head, rest[15];
    } own;
    for (int i = 0; i < 16; i++) (&own.head)[i] = i * step;
    __builtin_memmove(&own.rest, &own, 15);
    out[0] = digest(own.rest, 15);
}
