// A constant-space table of constant-space addresses, in a module with no other global.
//! excluded [llvm15 opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! excluded [llvm15 O2 as-is|default|all|pack|opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! kept names
//! launch spell(1)
//! launch spell(2)
constant char *constant names[3] = {"north", "east", "south-west"};

kernel void spell(global long *out, int which) {
    for (int i = 0; names[which][i]; i++)
        out[i] = names[which][i];
}
