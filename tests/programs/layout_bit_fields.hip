// The initialiser of a struct with bit-fields has a type of its own, with padding.
//! excluded [llc spirv] the back end crashes on its initialisers
//! launch step
//! launch step
struct Bits {
    unsigned low : 3;
    int middle : 9;
    unsigned high : 20;
    char tag;
    unsigned long wide : 40;
    unsigned long rest : 24;
};
__device__ Bits bits[2] = {{5, -100, 777777, 'x', 0x123456789a, 99}, {1, 2, 3, 'y', 4, 5}};

KERNEL step(long *out) {
    for (int i = 0; i < 2; i++) {
        out[5 * i] = ++bits[i].low;
        out[5 * i + 1] = --bits[i].middle;
        out[5 * i + 2] = bits[i].high + bits[i].tag;
        out[5 * i + 3] = bits[i].wide += 1000;
        out[5 * i + 4] = bits[i].rest;
    }
}
