// A helper whose generic pointer is local on some calls and global on others.
//! launch bump(3)
//! launch bump(4)
global int totals[2] = {50, 60};

__attribute__((noinline)) int add(int *place, int amount) { return *place += amount; }

kernel void bump(global long *out, int amount) {
    local int scratch[2];
    scratch[0] = 1;
    scratch[1] = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = add(&scratch[amount % 2], amount);
    out[1] = add(&totals[amount % 2], scratch[1]);
    out[2] = scratch[0] + totals[1];
}
