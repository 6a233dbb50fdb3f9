/* Mends the functions of chipStar's device library that give wrong values on any driver. They are
 * inlined before any hook sees the code, so this has to happen in the source. */

#pragma once
#pragma clang system_header
#include <hip/spirv_fixups.h>

#ifdef HIP_INCLUDE_HIP_SPIRV_MATHLIB_H

/* Defines a symbol of chipStar's bitcode library, of which clang links only what is missing. */
#define GLOBARGS_SYMBOL(result, symbol, ...) \
    __device__ inline result symbol(__VA_ARGS__) __asm__(#symbol); \
    __device__ inline result symbol(__VA_ARGS__)
/* Overloads a function of chipStar's headers. Of two equal overloads, clang takes this one. */
#define GLOBARGS_PREFERRED __attribute__((enable_if(true, "")))
#define GLOBARGS_OVERLOAD(result, name, ...) \
    __device__ inline result name(__VA_ARGS__) GLOBARGS_PREFERRED

#include "globargs_library/bessel.h"
#include "globargs_library/integers.h"
#include "globargs_library/narrow_floats.h"
#include "globargs_library/reals.h"

/* chipStar's own take a lane that does not run for a vote against, or lose the result. */
GLOBARGS_OVERLOAD(uint64_t, __ballot_sync, unsigned mask, int vote) {
    return __ballot(vote) & mask;
}
GLOBARGS_OVERLOAD(int, __all_sync, unsigned mask, int vote) { return !__ballot_sync(mask, !vote); }
GLOBARGS_OVERLOAD(int, __all, int vote) { return !__ballot(!vote); }

#endif

/* ROCm has these forms of new and delete, and chipStar does not. globargs defines them. */
#if defined(__HIP__) && __cplusplus >= 201103L
namespace std {
struct nothrow_t;
}
__attribute__((device)) void *operator new(__SIZE_TYPE__, const std::nothrow_t &) noexcept;
__attribute__((device)) void *operator new[](__SIZE_TYPE__, const std::nothrow_t &) noexcept;
__attribute__((device)) void operator delete(void *, const std::nothrow_t &) noexcept;
__attribute__((device)) void operator delete[](void *, const std::nothrow_t &) noexcept;
#endif
