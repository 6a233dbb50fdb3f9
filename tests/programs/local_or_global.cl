// A generic pointer that is local on some calls and global on others.
//! launch bump(0)
//! launch bump(1)
//! launch bump(0)
global int totals[2] = {50, 60};

__attribute__((noinline)) int add(int *place, int amount) { return *place += amount; }

kernel void bump(global long *out, int use_global) {
    local int scratch[2];
    scratch[0] = 1;
    scratch[1] = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = add(use_global ? (int *)&totals[1] : (int *)&scratch[1], 3);
    out[1] = add(scratch, 10);
    out[2] = add(totals, 100);
    out[3] = scratch[1] + totals[1];
}
