// Buffers, the three kinds of USM, and atomics.

CHECK(buffers) {
    std::vector<int> in(300), out(300);
    for (int i = 0; i < 300; i++)
        in[i] = 5 - 3 * i;
    {
        sycl::buffer from(in), to(out);
        q.submit([&](sycl::handler &h) {
            sycl::accessor x(from, h, sycl::read_only);
            sycl::accessor y(to, h, sycl::write_only, sycl::no_init);
            h.parallel_for(sycl::range(300), [=](sycl::id<1> i) { y[i] = x[299 - i] * 2; });
        });
    }
    for (int i = 0; i < 300; i++)
        expect(out[i], 2 * in[299 - i]);
}

CHECK(device_memory) {
    int *memory = sycl::malloc_device<int>(96, q), host[96];
    expect(sycl::get_pointer_type(memory + 9, q.get_context()) == sycl::usm::alloc::device, true);
    for (int i = 0; i < 32; i++)
        host[i] = i;
    std::vector<sycl::event> ready = {q.fill(memory, 7, 32), q.memset(memory + 32, 1, 128),
                                      q.copy(host, memory + 64, 32)};
    sycl::event done = q.parallel_for(sycl::range(96), ready, [=](sycl::id<1> i) { memory[i]++; });
    q.copy(memory, host, 96, done).wait();
    for (int i = 0; i < 96; i++)
        expect(host[i], 1 + (i < 32 ? 7 : i < 64 ? 0x01010101 : i - 64));
    sycl::free(memory, q);
}

// Only the first node is an argument. The others alternate between host and shared memory.
CHECK(linked_memory) {
    struct Node {
        Node *next;
        int value;
    } *first = nullptr;
    for (int i = 0; i < 4; i++) {
        Node *node = sycl::malloc<Node>(1, q, i % 2 ? sycl::usm::alloc::shared : sycl::usm::alloc::host);
        first = &(*node = {first, i});
    }
    for (int round = 0; round < 2; round++) {
        q.single_task([=] {
             for (Node *node = first; node; node = node->next)
                 node->value *= 10;
         }).wait();
        for (Node *node = first; node; node = node->next)
            node->value++;
    }
    for (int i = 3; i >= 0; i--) {
        expect(first->value, 100 * i + 11);
        sycl::free(std::exchange(first, first->next), q);
    }
}

template <class T>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;

// In global memory and in local memory, through generic pointers.
template <class T> static void check_atomics(sycl::queue &q, T unit) {
    Shared<T> found(q, 5);
    q.submit([&, out = found.data](sycl::handler &h) {
         sycl::local_accessor<T> group_sum(1, h);
         h.parallel_for(sycl::nd_range<1>(128, 64), [=](sycl::nd_item<1> it) {
             T own = unit * T(it.get_global_id(0)), seen = 0;
             if (it.get_group().leader())
                 group_sum[0] = 0;
             sycl::group_barrier(it.get_group());
             Atomic<T>(out[0]) += own;
             Atomic<T>(out[1]).fetch_max(own);
             Atomic<T>(out[2]).fetch_min(-own);
             Atomic<T>(group_sum[0]) += own;
             sycl::group_barrier(it.get_group());
             if (it.get_group().leader()) {
                 Atomic<T>(out[3]) -= group_sum[0];
                 while (!Atomic<T>(out[4]).compare_exchange_strong(seen, seen + unit))
                     ;
             }
         });
     }).wait();
    const int wanted[] = {127 * 64, 127, -127, -127 * 64, 2};
    for (int i = 0; i < 5; i++)
        expect(found[i], unit * wanted[i]);
}

CHECK(atomics) {
    check_atomics<int>(q, 3);
    check_atomics<long>(q, (1L << 33) + 1);
    check_atomics<float>(q, 0.25f);
    check_atomics<double>(q, (1L << 33) + 0.5);
}
