// Statics in templates and inline functions, which are in comdats.
//! launch step
//! launch step
template <class T, int Start> NOINLINE __device__ T next() {
    static T value = Start;
    return value += 2;
}

inline __device__ int shared_count() {
    static int count = 7;
    return count++;
}

NOINLINE __device__ int elsewhere() { return shared_count(); }

KERNEL step(long *out) {
    out[0] = next<int, 1>();
    out[1] = next<long, 1>();
    out[2] = next<int, 50>();
    out[3] = next<int, 1>();
    out[4] = shared_count();
    out[5] = elsewhere();
}
