// A global used by a kernel that another kernel calls.
//! launch inner(2)
//! launch outer(5)
//! launch inner(1)
global long inner_total = 11;
global int outer_calls = 1;

__attribute__((noinline)) kernel void inner(global long *out, int amount) {
    out[0] = inner_total += amount;
}

kernel void outer(global long *out, int amount) {
    inner(out + 1, amount);
    inner(out + 2, amount * ++outer_calls);
}
