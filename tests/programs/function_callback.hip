// A callback that one launch stores and the next calls, with comparisons and null.
//! excluded [llc spirv] the back end selects between pointers of different types
//! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
//! translate --spirv-ext=+SPV_INTEL_function_pointers
//! launch fire(5)
//! read hook
//! launch choose(1)
//! launch fire(5)
//! launch choose(2)
//! launch fire(7)
//! write hook = i64 0
//! launch choose(0)
//! read hook
//! launch fire(5)
typedef int (*Callback)(int);
__device__ int calls;
__device__ Callback hook;

NOINLINE __device__ int squared(int x) { return calls++, x * x; }
NOINLINE __device__ int tripled(int x) { return 3 * x + calls; }

KERNEL choose(long *out, int which) { hook = which == 1 ? squared : which ? tripled : nullptr; }

KERNEL fire(long *out, int x) {
    out[0] = hook ? hook(x) : -1;
    out[1] = hook == squared;
    out[2] = hook != tripled;
    out[3] = calls;
}
