// A constant-space table of global addresses.
//! excluded [pocl as-is|default] PoCL crashes on, or miscompiles, these addresses in initialisers
//! kept red green table
//! launch bump(0)
//! launch bump(1)
//! launch bump(2)
//! read green
global int red = 1;
global int green[2] = {20, 30};
global int *constant table[3] = {&red, &green[0], &green[1]};

kernel void bump(global long *out, int which) {
    out[0] = *table[which] += 5;
    out[1] = red + green[0] + green[1];
}
