// One pointer that is private, local or global, as an argument decides.
//! kept [O0] shared_value
//! launch bump(0)
//! launch bump(1)
//! launch bump(2)
//! read shared_value
__device__ int shared_value = 50;

KERNEL bump(long *out, int which) {
    __shared__ int staged;
    int own = 7;
    staged = 9;
    int *place = which == 0 ? &own : which == 1 ? &shared_value : &staged;
    out[0] = *place += 3;
    out[1] = own + staged + shared_value;
}
