// Runs the checks that are named, on the default device. The kernels here share one module.
#include "check.hpp"

#include "globals.hpp"
#include "groups.hpp"
#include "language.hpp"
#include "memory.hpp"

CHECK(features) {
    sycl::device device = q.get_device();
    using sycl::aspect;
    for (aspect each : {aspect::fp64, aspect::atomic64, aspect::usm_device_allocations,
                        aspect::usm_host_allocations, aspect::usm_shared_allocations})
        expect(device.has(each), true);
    expect(device.get_info<sycl::info::device::double_fp_config>().empty(), false);
    std::cout << "subgroups";
    for (size_t size : device.get_info<sycl::info::device::sub_group_sizes>())
        std::cout << ' ' << size;
    std::cout << '\n';
}

int main(int count, char **names) {
    sycl::queue q;
    sycl::device device = q.get_device();
    std::cout << "device " << device.get_platform().get_info<sycl::info::platform::name>() << ' '
              << device.get_info<sycl::info::device::name>() << std::endl;
    for (int i = 1; i < count; i++) {
        mismatches = 0;
        checks.at(names[i])(q);
        q.wait_and_throw();
        std::cout << (mismatches ? "failed " : "passed ") << names[i] << std::endl;
    }
}
