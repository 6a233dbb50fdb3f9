// Cases that share a target give a phi the same edge twice.
//! excluded [O2 default|all|pack|opt] only a target mends what the translator writes
//! launch pick(0)
//! launch pick(4)
//! launch pick(9)
__device__ long table[3] = {10, 20, 30};

NOINLINE __device__ long other(int x) { return table[2] += x; }

KERNEL pick(long *out, int x) {
    long chosen = table[1];
    switch (x) {
    case 0:
    case 4:
    case 70:
        break;
    case 9:
        chosen = other(x);
        break;
    default:
        chosen = other(-x) * 2;
    }
    out[0] = chosen;
}
