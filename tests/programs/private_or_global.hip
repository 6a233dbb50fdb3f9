// A generic pointer that is private on some calls and global on others.
//! kept [O0] shared_value
//! launch bump(0)
//! launch bump(1)
//! launch bump(1)
//! read shared_value
__device__ int shared_value = 50;

NOINLINE __device__ int add(int *place, int amount) { return *place += amount; }

KERNEL bump(long *out, int use_global) {
    int own = 7;
    int *place = use_global ? &shared_value : &own;
    out[0] = add(place, 3);
    out[1] = add(&own, 10);
    out[2] = add(&shared_value, 100);
    out[3] = *place;
}
