// A packed struct that holds the address of a whole variable.
//! excluded [pocl as-is|default] PoCL crashes on, or miscompiles, these addresses in initialisers
//! excluded [llc spirv runtime pocl] the driver gets the layout that the back end lost
//! refused [llc spirv] packed
//! kept one record
//! launch follow
global int one = 17;
global struct __attribute__((packed)) {
    char tag;
    global int *target;
} record = {'a', &one};

kernel void follow(global long *out) { out[0] = record.tag + ++*record.target; }
