// A check is a function that main.cpp runs by name. It compares with what the host computes.
#pragma once

#include <sycl/sycl.hpp>

#include <iostream>
#include <map>
#include <string>

namespace ext = sycl::ext::oneapi::experimental;
template <class T>
using InImage = ext::device_global<T, decltype(ext::properties(ext::device_image_scope))>;

using Check = void (*)(sycl::queue &);
inline std::map<std::string, Check> checks;
inline int mismatches;

#define CHECK(name)                                                                                \
    static void name(sycl::queue &q);                                                              \
    static bool name##_is_listed = checks.emplace(#name, name).second;                             \
    static void name(sycl::queue &q)

template <class Got, class Wanted>
void expect(Got got, Wanted wanted, const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    if (got != Got(wanted) && ++mismatches <= 20)
        std::cerr << file << ':' << line << ": got " << got << ", wanted " << wanted << '\n';
}

// Zeroed shared memory. A kernel captures `data`.
template <class T> struct Shared {
    sycl::queue &q;
    T *data;
    Shared(sycl::queue &q, size_t count) : q(q), data(sycl::malloc_shared<T>(count, q)) {
        std::fill_n(data, count, T());
    }
    ~Shared() { sycl::free(data, q); }
    T &operator[](size_t i) { return data[i]; }
};
