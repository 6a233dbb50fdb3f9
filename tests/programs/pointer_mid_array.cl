// The translator writes these offsets in bytes, on a base that still points at the array.
//! excluded [pocl as-is|default] PoCL crashes on, or miscompiles, these addresses in initialisers
//! kept values grid second cell field pairs
//! launch follow
//! launch follow
global long values[4] = {11, 22, 33, 44};
global short grid[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
global struct {
    int key, value;
} pairs[2] = {{100, 200}, {300, 400}};
global long *global second = &values[1];
global short *global cell = &grid[2][1];
global int *global field = &pairs[1].value;

kernel void follow(global long *out) {
    out[0] = *second += 1;
    out[1] = second[-1];
    out[2] = second - values;
    out[3] = *cell *= 2;
    out[4] = *field -= pairs[0].key;
}
