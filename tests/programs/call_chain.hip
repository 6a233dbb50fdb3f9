// Globals used only by helpers, each needing a different set, and a kernel that needs none.
//! launch both(3)
//! launch neither(4)
//! launch both(-8)
//! read deepest
__device__ long deepest = 7;
__device__ int middle = 100;
__device__ short aside = -2;

NOINLINE __device__ long pure(long x) { return 3 * x + 1; }
NOINLINE __device__ long fourth(long x) { return deepest += pure(x); }
NOINLINE __device__ long third(long x) { return fourth(x + 1) * 2; }
NOINLINE __device__ long second(long x) { return third(x) + middle++; }
NOINLINE __device__ long first(long x) { return second(x) - 1; }
NOINLINE __device__ long branch(long x) { return fourth(x) * --aside; }

KERNEL both(long *out, int x) {
    out[0] = first(x);
    out[1] = branch(x);
}

KERNEL neither(long *out, int x) { out[0] = pure(x); }
