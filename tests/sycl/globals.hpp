// device_global, with and without device_image_scope.
// The second kind are static, or DPC++ would put them in every module and copy to the wrong one.

ext::device_global<int> stride;
static InImage<long> total;
static InImage<short[6]> table;
namespace inner {
static InImage<int> total;
}

template <class T, class Global> static T read(sycl::queue &q, Global &global) {
    T value = -1;
    q.copy(global, &value).wait();
    return value;
}

CHECK(both_kinds_of_global) {
    const int first_stride = 7;
    const long first_total = 1L << 40;
    expect(read<int>(q, stride), 0);
    expect(read<long>(q, total), 0);
    std::vector<sycl::event> last = {q.copy(&first_stride, stride), q.copy(&first_total, total)};
    for (int round = 0; round < 3; round++)
        last = {q.single_task(last, [] { inner::total += 2, total += stride.get()++; })};
    q.wait();
    expect(read<int>(q, stride), 10);
    expect(read<long>(q, total), first_total + 24);
    expect(read<int>(q, inner::total), 6);
}

// Each copy waits for an event, and its other end is USM.
CHECK(part_of_a_global) {
    Shared<short> in(q, 2), out(q, 4);
    sycl::event last = q.submit([&](sycl::handler &h) {
        h.host_task([data = in.data] { data[0] = 11, data[1] = 12; });
    });
    last = q.copy(in.data, table, 2, 3, last);
    last = q.single_task(last, [] { table[5] = table[3] + table[4]; });
    q.copy(table, out.data, 4, 2, last).wait();
    const short wanted[] = {0, 11, 12, 23};
    for (int i = 0; i < 4; i++)
        expect(out[i], wanted[i]);
}
