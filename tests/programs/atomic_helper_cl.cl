// OpenCL's atomics on program-scope variables, in a helper.
//! launch count(3) * 4096
//! launch count(-1) * 1000
//! read buckets
//! launch count(0)
global int buckets[4] = {10, 20, 30, 40};

__attribute__((noinline)) void add(size_t item, int amount) {
    atomic_add(&buckets[item % 4], amount);
}

kernel void count(global long *out, int amount) {
    if (amount)
        add(get_global_id(0), amount);
    else
        out[0] = buckets[3];
}
