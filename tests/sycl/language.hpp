// C++ that the compiler turns into unusual SPIR-V, and a kernel's output.
#include <cassert>

CHECK(cleared_array) {
    Shared<int> sums(q, 16);
    q.parallel_for(sycl::range(16), [out = sums.data](sycl::id<1> id) {
         int i = id, counts[40] = {};
         for (int k = 0; k < i; k++)
             counts[k * i % 40] += k;
         out[i] = counts[i] + 100 * counts[out[i] + 2 * i];
     }).wait();
    for (int i = 0; i < 16; i++) {
        int counts[40] = {};
        for (int k = 0; k < i; k++)
            counts[k * i % 40] += k;
        expect(sums[i], counts[i] + 100 * counts[2 * i]);
    }
}

static int count_rises(const int *values, int rows) {
    int total = 0;
    for (int row = 0; row < rows; row++) {
#pragma unroll 1
        for (int k = row; k < 16; k++) {
            if (values[k] > 30)
                break;
            total += values[k];
        }
    }
    return total;
}

CHECK(loop_not_unrolled) {
    Shared<int> values(q, 16), totals(q, 16);
    for (int i = 0; i < 16; i++)
        values[i] = sample(i);
    q.parallel_for(sycl::range(16), [in = values.data, out = totals.data](sycl::id<1> i) {
         out[i] = count_rises(in, i);
     }).wait();
    for (int i = 0; i < 16; i++)
        expect(totals[i], count_rises(values.data, i));
}

CHECK(doubles) {
    Shared<double> values(q, 3);
    values[0] = 1 + 0x1p-30;
    q.single_task([v = values.data] {
         v[1] = sycl::fma(v[0], v[0], -1.0);
         v[2] = sycl::exp(sycl::log(v[0] * 3));
     }).wait();
    expect(values[1], 0x1p-29 + 0x1p-60);
    expect(std::abs(values[2] - 3 * values[0]) < 1e-14, true);
}

CHECK(stream) {
    q.submit([](sycl::handler &h) {
        sycl::stream out(256, 64, h);
        h.single_task([=] { out << "streamed " << -42 << ' ' << 1.5f << sycl::endl; });
    });
}

static void assert_not(sycl::queue &q, size_t forbidden) {
    q.parallel_for(sycl::range(2, 3), [=](sycl::item<2> it) {
         assert(it.get_linear_id() != forbidden);
     }).wait();
}

CHECK(true_assertion) { assert_not(q, 6); }
CHECK(false_assertion) { assert_not(q, 5); }
