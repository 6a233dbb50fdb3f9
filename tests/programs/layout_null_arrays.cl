// Arrays of pointers, whose types llvm-spirv declares twice and then mixes up.
//! excluded [llvm19|llvm22 O0 default|all|pack|opt] only a target mends what the translator writes
//! launch show(0)
global int number = 7;
local int *global tiles[3] = {0, 0, 0};
struct Table {
    int size;
    private int *rows[3][2];
};
global struct Table table;

kernel void show(global long *out, int zero) {
    out[0] = !tiles[zero] + !tiles[zero + 2];
    out[1] = !table.rows[zero + 2][zero + 1] + table.size + number;
}
