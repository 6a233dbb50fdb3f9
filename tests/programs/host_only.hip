// A global that no kernel uses is still there for the host.
//! read mailbox
//! write mailbox+4 = i32 77
//! launch step
//! read mailbox
//! reset
//! read mailbox
__device__ int mailbox[3] = {1, 2, 3};
__device__ int steps = 40;

KERNEL step(long *out) { out[0] = ++steps; }
