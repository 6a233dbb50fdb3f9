// Six short everyday kernels.
__constant__ float weights[17];
__device__ unsigned table[256];
__device__ int bins[64];

KERNEL saxpy(float *y, const float *x, float a, int n) {
    int i = INDEX;
    if (i < n) y[i] += a * x[i];
}

KERNEL filter(float *out, const float *in) {
    int i = INDEX;
    float sum = 0;
    for (int j = 0; j < 17; j++) sum += weights[j] * in[i + j];
    out[i] = sum;
}

KERNEL crc(unsigned *out, const unsigned char *in) {
    int i = INDEX;
    unsigned c = ~0u;
    for (int j = 0; j < 8; j++) c = table[(c ^ in[i * 8 + j]) & 255] ^ c >> 8;
    out[i] = c;
}

KERNEL histogram(const int *in) {
    __shared__ int own[64];
    if (THREAD < 64) own[THREAD] = 0;
    SYNC();
    ADD(&own[in[INDEX] & 63], 1, WORKGROUP);
    SYNC();
    if (THREAD < 64) ADD(&bins[THREAD], own[THREAD], AGENT);
}

KERNEL matvec(float *__restrict__ out, const float *__restrict__ m, const float *__restrict__ v) {
    int i = INDEX;
    float sum = 0;
    for (int j = 0; j < 16; j++) sum += m[j * 1024 + i] * v[j];
    out[i] = sum;
}

KERNEL halo(float *out, const float *in) {
    __shared__ float tile[256];
    int i = INDEX, t = THREAD;
    tile[t] = in[i];
    SYNC();
    out[i] = (t ? tile[t - 1] : in[i - 1]) + (t < 255 ? tile[t + 1] : in[i + 1]) - 2 * tile[t];
}
