// A local array of addresses, which clang fills from a hidden constant.
//! excluded [llc spirv] the back end crashes on its initialisers
//! excluded [pocl as-is|default] PoCL crashes on, or miscompiles, these addresses in initialisers
//! kept x y z __const.*
//! launch bump(0)
//! launch bump(2)
//! launch bump(3)
__device__ int x = 1, y = 20, z[2] = {300, 4000};

KERNEL bump(long *out, int which) {
    int *places[] = {&x, &y, &z[0], &z[1]};
    out[0] = *places[which] += 7;
    out[1] = x + y + z[0] + z[1];
}
