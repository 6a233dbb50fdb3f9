// The kernel never names the targets, so only the relocations lead to them.
//! excluded [pocl as-is|default] PoCL crashes on, or miscompiles, these addresses in initialisers
//! kept hidden also_hidden handles
//! launch follow(0)
//! launch follow(1)
//! read hidden
//! read also_hidden
__device__ long hidden[2] = {5, 6};
__device__ long also_hidden = 70;
__device__ long *handles[2] = {&hidden[1], &also_hidden};

KERNEL follow(long *out, int which) { out[0] = *handles[which] *= 3; }
