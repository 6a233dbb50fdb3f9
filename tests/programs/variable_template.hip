// Variable templates and an inline variable, which the host finds by their C++ names.
//! write scale<int> = i32 6
//! launch step
//! read scale<long>
//! read inline_count
template <class T> __device__ T scale = sizeof(T);
inline __device__ int inline_count = 12;

template <class T> NOINLINE __device__ long grow() { return scale<T> *= 3; }

KERNEL step(long *out) {
    out[0] = grow<char>();
    out[1] = grow<int>();
    out[2] = grow<long>();
    out[3] = ++inline_count;
}
