// A variadic function that reads its arguments and uses a global.
//! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
//! excluded [spirv] SPIR-V has no variadic function
//! excluded [llvm15|llvm19] clang has no va_arg in device code
//! flags [llvm22] -Xclang -fcuda-allow-variadic-functions
//! launch add(4)
__device__ long total = 1000;

NOINLINE __device__ long sum(int count, ...) {
    __builtin_va_list list, again;
    __builtin_va_start(list, count);
    __builtin_va_copy(again, list);
    for (int i = 0; i < count; i++)
        total += __builtin_va_arg(list, int);
    total += (long)__builtin_va_arg(list, double);
    total += *__builtin_va_arg(list, int *) * __builtin_va_arg(again, int);
    __builtin_va_end(again);
    __builtin_va_end(list);
    return total;
}

KERNEL add(long *out, int x) { out[0] = sum(3, 2, x, 30, 200.0, &x); }
