// Addresses at unaligned offsets of a packed struct.
//! excluded [pocl as-is|default] PoCL crashes on, or miscompiles, these addresses in initialisers
//! kept first second record
//! launch follow
//! launch follow
__device__ int first = 17;
__device__ long second[2] = {23, 29};
struct __attribute__((packed)) Record {
    char tag;
    int *one;
    short gap;
    long *two;
    char end;
};
__device__ Record record = {'a', &first, -300, &second[1], 'z'};

KERNEL follow(long *out) {
    out[0] = ++*record.one;
    out[1] = ++*record.two;
    out[2] = record.tag + record.gap + record.end;
    out[3] = first + second[1];
}
