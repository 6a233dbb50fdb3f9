// A whole SYCL program, for DPC++. rusticl alone has neither its USM nor its device_global.
#include <sycl/sycl.hpp>

#include <iostream>

sycl::ext::oneapi::experimental::device_global<double> scale;

int main() {
    sycl::queue q{sycl::property::queue::in_order()};
    const double half = 0.5;
    double *total = sycl::malloc_shared<double>(1, q);
    *total = 0;

    q.copy(&half, scale);
    q.parallel_for(sycl::range(64), sycl::reduction(total, sycl::plus<>()),
                   [](sycl::id<1> i, auto &sum) { sum += scale.get() * i[0]; });
    q.wait();

    auto driver = q.get_device().get_platform().get_info<sycl::info::platform::name>();
    std::cout << "total on " << driver << ": " << *total << '\n';
    sycl::free(total, q);
}
