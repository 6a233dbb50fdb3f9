// Ten kernels with loops, tiles and reductions. They were written before any tuning.
__constant__ float centres[8][4];

KERNEL reduce(float *sums, const float *in, int n) {
    __shared__ float part[256];
    int t = THREAD, i = INDEX;
    part[t] = i < n ? in[i] : 0;
    SYNC();
    for (int half = 128; half > 0; half /= 2) {
        if (t < half) part[t] += part[t + half];
        SYNC();
    }
    if (t == 0) sums[BLOCK] = part[0];
}

KERNEL matmul(float *c, const float *a, const float *b, int n, int across) {
    __shared__ float left[16][16], right[16][16];
    int x = THREAD % 16, y = THREAD / 16;
    int column = BLOCK % across * 16 + x, row = BLOCK / across * 16 + y;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        SYNC();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        SYNC();
    }
    c[row * n + column] = sum;
}

KERNEL transpose(float *out, const float *in, int n) {
    __shared__ float tile[32][33];
    int x = THREAD % 32, y = THREAD / 32, left = BLOCK % 64 * 32, top = BLOCK / 64 * 32;
    for (int j = 0; j < 32; j += 8) tile[y + j][x] = in[(top + y + j) * n + left + x];
    SYNC();
    for (int j = 0; j < 32; j += 8) out[(left + y + j) * n + top + x] = tile[x][y + j];
}

KERNEL scan(int *out, const int *in) {
    __shared__ int sums[2][256];
    int t = THREAD, from = 0;
    sums[0][t] = in[INDEX];
    SYNC();
    for (int step = 1; step < 256; step *= 2, from ^= 1) {
        sums[from ^ 1][t] = sums[from][t] + (t >= step ? sums[from][t - step] : 0);
        SYNC();
    }
    out[INDEX] = sums[from][t];
}

KERNEL heat(float *next, const float *now, int width, int height, float rate) {
    int x = BLOCK % 64 * 16 + THREAD % 16, y = BLOCK / 64 * 16 + THREAD / 16;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    int i = y * width + x;
    float around = now[i - 1] + now[i + 1] + now[i - width] + now[i + width];
    next[i] = now[i] + rate * (around - 4 * now[i]);
}

struct Body {
    float x, y, z, mass;
};

KERNEL forces(Body *pull, const Body *bodies, int n) {
    __shared__ Body others[256];
    Body own = bodies[INDEX], sum = {};
    for (int start = 0; start < n; start += 256) {
        others[THREAD] = bodies[start + THREAD];
        SYNC();
        for (int j = 0; j < 256; j++) {
            float x = others[j].x - own.x, y = others[j].y - own.y, z = others[j].z - own.z;
            float strength = others[j].mass * (x * x + y * y + z * z - 1);
            sum.x += x * strength, sum.y += y * strength, sum.z += z * strength;
        }
        SYNC();
    }
    pull[INDEX] = sum;
}

KERNEL sparse(float *y, const int *starts, const int *columns, const float *values, const float *x, int rows) {
    int row = INDEX;
    if (row >= rows) return;
    float sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
    y[row] = sum;
}

KERNEL dot(int *total, const int *__restrict__ a, const int *__restrict__ b, int n, int threads) {
    __shared__ int own;
    if (THREAD == 0) own = 0;
    SYNC();
    int sum = 0;
    for (int i = INDEX; i < n; i += threads) sum += a[i] * b[i];
    ADD(&own, sum, WORKGROUP);
    SYNC();
    if (THREAD == 0) ADD(total, own, AGENT);
}

KERNEL nearest(int *labels, const float *points, int n) {
    int i = INDEX, best = 0;
    if (i >= n) return;
    float least = 1e30f;
    for (int c = 0; c < 8; c++) {
        float distance = 0;
        for (int d = 0; d < 4; d++) {
            float gap = points[i * 4 + d] - centres[c][d];
            distance += gap * gap;
        }
        if (distance < least) least = distance, best = c;
    }
    labels[i] = best;
}

KERNEL centre(float *__restrict__ out, const float *__restrict__ in, const float *__restrict__ gains, int width, float share) {
    __shared__ float part[256];
    int t = THREAD, row = BLOCK;
    float sum = 0;
    for (int j = t; j < width; j += 256) sum += in[row * width + j];
    part[t] = sum;
    SYNC();
    for (int half = 128; half > 0; half /= 2) {
        if (t < half) part[t] += part[t + half];
        SYNC();
    }
    float mean = part[0] * share;
    for (int j = t; j < width; j += 256) out[row * width + j] = (in[row * width + j] - mean) * gains[row];
}
