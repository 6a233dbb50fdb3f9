// Floating-point initial values keep every bit: NaN payloads, signed zeros and denormals.
//! read singles
//! read doubles
//! launch bits
__device__ float singles[6] = {__builtin_nanf("0x1234"), __builtin_nansf("0x55"), -0.0f, 1e-42f,
                               -__builtin_inff(),        0.1f};
__device__ double doubles[4] = {__builtin_nan("0xabcdef012"), __builtin_nans("1"), -0.0, 5e-324};

KERNEL bits(long *out) {
    for (int i = 0; i < 6; i++)
        __builtin_memcpy(&out[i], &singles[i], sizeof(float));
    for (int i = 0; i < 4; i++)
        __builtin_memcpy(&out[6 + i], &doubles[i], sizeof(double));
}
