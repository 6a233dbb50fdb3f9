kernel void k(global int *out) { out[0] = out[1]; }
