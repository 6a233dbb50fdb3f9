// Every form of new and delete, on blocks that last from launch to launch.
//! only llvm22 O2 llvm target amd, llvm19 O0 spirv runtime amd, llvm19 O2 spirv layer-c llvmpipe
//! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
//! excluded [pocl O0] PoCL lacks the checked arithmetic of an unoptimised new[]
//! flags [oracle] -fsized-deallocation -lstdc++
//! flags -fsized-deallocation
//! launch make(5) * 8 by 8
//! launch use * 8 by 8
//! read destroyed
namespace std {
enum class align_val_t : size_t {};
struct nothrow_t {};
}
#ifdef __HIP__
__device__ void *operator new(size_t, const std::nothrow_t &) noexcept;
__device__ void *operator new[](size_t, const std::nothrow_t &) noexcept;
__device__ void *operator new(size_t, std::align_val_t, const std::nothrow_t &) noexcept;
#else
void *operator new(size_t, const std::nothrow_t &) noexcept;
void *operator new[](size_t, const std::nothrow_t &) noexcept;
void *operator new(size_t, std::align_val_t, const std::nothrow_t &) noexcept;
#endif
__device__ int destroyed;

struct Counted {
    int value = 7;
    __device__ ~Counted() { atomicAdd(&destroyed, value); }
};
struct alignas(256) Wide {
    long value = 11;
};
struct alignas(32768) Vast {
    long value = 13;
};
struct Kept {
    long *one, *spared;
    Counted *several, *spared_several;
    Wide *wide, *wides, *spared_wide;
    Vast *vast;
};
__device__ unsigned long kept[8];

KERNEL make(long *out, int count) {
    int id = get_global_id(0);
    std::nothrow_t quietly;
    kept[id] = (unsigned long)new Kept{
        new long(id), new (quietly) long(2 * id), new Counted[count + id], new (quietly) Counted[2],
        new Wide, new Wide[id + 1], new (quietly) Wide, new Vast};
}

KERNEL use(long *out) {
    int id = get_global_id(0);
    Kept *k = (Kept *)kept[id];
    out[id] = *k->one + 10 * *k->spared + 100 * k->several[id].value + k->spared_several[1].value;
    out[8 + id] = k->wide->value + k->wides[id].value + k->spared_wide->value + k->vast->value;
    out[16 + id] = (long)k->wide % 256 + (long)k->wides % 256 + (long)k->spared_wide % 256;
    out[24 + id] = (long)k->vast % 32768 + (long)k->one % 16;
    delete k->one, delete k->spared, delete[] k->several, delete[] k->spared_several;
    delete k->wide, delete[] k->wides, delete k->spared_wide, delete k->vast, delete k;
}
