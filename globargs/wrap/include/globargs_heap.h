// `globargs wrap` puts this ahead of all device code.
//
// clang links chipStar's allocator in before it optimises. It then inlines `malloc`, and deletes
// each call of `new`, whose calling convention does not match. Under other names these functions
// stay undefined, until globargs supplies its own.
#if defined(__HIP_PLATFORM_SPIRV__) && defined(__HIP_DEVICE_COMPILE__) && __cplusplus >= 201103L
#pragma clang system_header

#define GLOBARGS_RENAME(declaration, symbol)                                                       \
    __attribute__((device)) declaration __asm__("__globargs_spared_" symbol);
// Once a device operator is declared, clang no longer declares the host's by itself.
#define GLOBARGS_RENAME_OPERATOR(declaration, symbol)                                              \
    declaration;                                                                                   \
    GLOBARGS_RENAME(declaration, symbol)

extern "C" {
GLOBARGS_RENAME(void *__chip_malloc(unsigned), "malloc")
GLOBARGS_RENAME(void __chip_free(void *), "free")
}
GLOBARGS_RENAME_OPERATOR(void *operator new(__SIZE_TYPE__), "_Znwm")
GLOBARGS_RENAME_OPERATOR(void *operator new[](__SIZE_TYPE__), "_Znam")
GLOBARGS_RENAME_OPERATOR(void operator delete(void *) noexcept, "_ZdlPv")
GLOBARGS_RENAME_OPERATOR(void operator delete[](void *) noexcept, "_ZdaPv")
#ifdef __cpp_sized_deallocation
GLOBARGS_RENAME_OPERATOR(void operator delete(void *, __SIZE_TYPE__) noexcept, "_ZdlPvm")
GLOBARGS_RENAME_OPERATOR(void operator delete[](void *, __SIZE_TYPE__) noexcept, "_ZdaPvm")
#endif

#undef GLOBARGS_RENAME
#undef GLOBARGS_RENAME_OPERATOR
#endif
