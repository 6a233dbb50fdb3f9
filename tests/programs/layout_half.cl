// Half-precision initial values.
//! launch bits
//! read halves
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
global half halves[5] = {1.0h, -2.5h, 65504.0h, 0x1p-24h, -0.0h};

kernel void bits(global long *out) {
    for (int i = 0; i < 5; i++)
        out[i] = ((global ushort *)halves)[i];
}
