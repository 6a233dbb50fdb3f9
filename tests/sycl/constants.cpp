// Specialisation constants. The runtime builds this module again for each set of values.
#include "check.hpp"

constexpr sycl::specialization_id<int> factor{3};
ext::device_global<int> counter;
static InImage<long> sum;

CHECK(specialisation) {
    Shared<int> found(q, 1);
    const int written = 100;
    q.copy(&written, counter).wait();
    int launches = 0;
    for (int chosen : {3, 11, 3}) {
        q.submit([&, out = found.data](sycl::handler &h) {
             if (chosen != 3)
                 h.set_specialization_constant<factor>(chosen);
             h.single_task([=](sycl::kernel_handler k) {
                 *out = counter.get()++ * k.get_specialization_constant<factor>();
             });
         }).wait();
        expect(found[0], (written + launches++) * chosen);
    }
}

// Each build has its own `sum`, and the runtime picks the one that a copy reaches.
CHECK(image_scope_across_builds) {
    Shared<long> found(q, 1);
    const long written = 1000;
    std::cout << "seen";
    for (int chosen : {3, 11, 3, 11}) {
        q.submit([&, out = found.data](sycl::handler &h) {
             if (chosen != 3)
                 h.set_specialization_constant<factor>(chosen);
             h.single_task([=](sycl::kernel_handler k) {
                 *out = sum += k.get_specialization_constant<factor>();
             });
         }).wait();
        std::cout << ' ' << found[0];
        if (found[0] == 3)
            q.copy(&written, sum).wait();
    }
    std::cout << '\n';
}
