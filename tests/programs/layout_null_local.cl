// In Mesa a null local or private pointer is not zero.
//! excluded [llvm22 spirv] llvm-spirv-22 aborts on a zeroed array of pointers
//! launch show
//! reset
//! launch show
struct Mixed {
    int before;
    local int *near;
    global int *far;
    int after;
};
local int *global stated = 0;
private int *global implied;
global struct Mixed zeroed[3], partly = {7, 0, 0, 8};

kernel void show(global long *out) {
    out[0] = !stated + 2 * !implied;
    out[1] = !zeroed[2].near + 2 * !zeroed[2].far + zeroed[1].after;
    out[2] = !partly.near + partly.before * partly.after;
}
