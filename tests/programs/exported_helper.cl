// An exported function that no kernel calls, beside one that a kernel does.
//! launch take
//! launch take
global int tickets = 3;

int unused_by_kernels(void) { return tickets--; }
__attribute__((noinline)) int next_ticket(void) { return tickets++; }

kernel void take(global long *out) { out[0] = next_ticket(); }
