kernel void k(global int *out) { out[get_local_id(0) & 7] = 1; }
