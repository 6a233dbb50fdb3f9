// The second pointer is null, and no work-item takes the path that loads through it.
// RUN: 10
kernel void k(global int *out, global int *maybe) {
    out[get_global_id(0)] = 10 + (get_global_size(0) == 7 ? *maybe : 0);
}
