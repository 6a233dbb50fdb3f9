global int counter;

kernel void k(global int *out) { *out = ++counter; }
