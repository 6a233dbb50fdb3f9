// Ranges, local memory, reductions, and what work-groups and subgroups do together.

static int sample(int i) { return (i * 37 + 11) % 101 - 40; }

CHECK(ranges) {
    Shared<int> flat(q, 5 * 7), deep(q, 4 * 6 * 4);
    q.parallel_for(sycl::range(5, 7), [out = flat.data](sycl::item<2> it) {
        out[it.get_linear_id()] = 10 * it[0] + it[1];
    });
    q.parallel_for(sycl::nd_range<3>({4, 6, 4}, {2, 3, 4}), [out = deep.data](sycl::nd_item<3> it) {
        int digits = 0;
        for (int axis = 0; axis < 3; axis++)
            digits = 100 * digits + 10 * it.get_group(axis) + it.get_local_id(axis);
        out[it.get_global_linear_id()] = digits;
    });
    q.wait();
    for (int i = 0; i < 5 * 7; i++)
        expect(flat[i], i / 7 * 10 + i % 7);
    for (int i = 0; i < 4 * 6 * 4; i++) {
        int z = i / 24, y = i / 4 % 6;
        expect(deep[i], z / 2 * 100000 + z % 2 * 10000 + y / 3 * 1000 + y % 3 * 100 + i % 4);
    }
}

CHECK(local_memory) {
    Shared<int> transposed(q, 16 * 16);
    q.submit([&, out = transposed.data](sycl::handler &h) {
         sycl::local_accessor<int, 2> tile({8, 8}, h);
         h.parallel_for(sycl::nd_range<2>({16, 16}, {8, 8}), [=](sycl::nd_item<2> it) {
             size_t row = it.get_local_id(0), column = it.get_local_id(1);
             tile[row][column] = sample(it.get_global_linear_id());
             sycl::group_barrier(it.get_group());
             out[(it.get_group(1) * 8 + row) * 16 + it.get_group(0) * 8 + column] = tile[column][row];
         });
     }).wait();
    for (int i = 0; i < 16 * 16; i++)
        expect(transposed[i], sample(i % 16 * 16 + i / 16));
}

CHECK(reductions) {
    Shared<int> numbers(q, 2);
    Shared<float> halves(q, 1);
    numbers[0] = 5;
    q.parallel_for(sycl::range(700), sycl::reduction(numbers.data, sycl::plus<>()),
                   [](sycl::id<1> i, auto &sum) { sum += sample(i); })
        .wait();
    q.parallel_for(sycl::nd_range<1>(640, 128), sycl::reduction(numbers.data + 1, sycl::minimum<>()),
                   sycl::reduction(halves.data, sycl::plus<>()),
                   [](sycl::nd_item<1> it, auto &least, auto &sum) {
                       least.combine(sample(it.get_global_id(0)) - int(it.get_global_id(0)));
                       sum += 0.5f * it.get_global_id(0);
                   })
        .wait();
    int sum = 5, least = 0;
    for (int i = 0; i < 700; i++)
        sum += sample(i), least = i < 640 ? std::min(least, sample(i) - i) : least;
    expect(numbers[0], sum);
    expect(numbers[1], least);
    expect(halves[0], 639 * 160);
}

struct Collective {
    int sum, most, before, up_to, third, any, all;
};

template <class Group> static Collective work_together(Group group, int own) {
    return {sycl::reduce_over_group(group, own, sycl::plus<>()),
            sycl::reduce_over_group(group, own, sycl::maximum<>()),
            sycl::exclusive_scan_over_group(group, own, sycl::plus<>()),
            sycl::inclusive_scan_over_group(group, own, sycl::bit_xor<>()),
            sycl::group_broadcast(group, own, 3),
            sycl::any_of_group(group, own == 60),
            sycl::all_of_group(group, own != -40)};
}

static void expect_groups(const Collective *found, int items, int size) {
    for (int i = 0; i < items; i++) {
        int first = i - i % size;
        Collective wanted = {0, -100, 0, 0, sample(first + 3), false, true};
        for (int other = first; other < first + size; other++) {
            int value = sample(other);
            wanted.sum += value, wanted.most = std::max(wanted.most, value);
            wanted.before += other < i ? value : 0, wanted.up_to ^= other <= i ? value : 0;
            wanted.any |= value == 60, wanted.all &= value != -40;
        }
        expect(found[i].sum, wanted.sum);
        expect(found[i].most, wanted.most);
        expect(found[i].before, wanted.before);
        expect(found[i].up_to, wanted.up_to);
        expect(found[i].third, wanted.third);
        expect(found[i].any, wanted.any);
        expect(found[i].all, wanted.all);
    }
}

CHECK(group_algorithms) {
    Shared<Collective> found(q, 160);
    q.parallel_for(sycl::nd_range<1>(160, 80), [out = found.data](sycl::nd_item<1> it) {
         out[it.get_global_id(0)] = work_together(it.get_group(), sample(it.get_global_id(0)));
     }).wait();
    expect_groups(found.data, 160, 80);
}

struct Shuffled {
    int size, left, right, mirrored, chosen;
};

struct InSubgroups {
    Collective *found;
    Shuffled *shuffled;
    void operator()(sycl::nd_item<1> it) const {
        sycl::sub_group group = it.get_sub_group();
        int i = it.get_global_id(0), own = sample(i);
        found[i] = work_together(group, own);
        shuffled[i] = {int(group.get_local_linear_range()), sycl::shift_group_left(group, own, 2),
                       sycl::shift_group_right(group, own, 1), sycl::permute_group_by_xor(group, own, 7),
                       sycl::select_from_group(group, own, i % 5)};
    }
};

static void expect_subgroups(const InSubgroups &kernel, int size) {
    expect_groups(kernel.found, 128, size);
    for (int i = 0; i < 128; i++) {
        const Shuffled &found = kernel.shuffled[i];
        int lane = i % size;
        expect(found.size, size);
        if (lane + 2 < size)
            expect(found.left, sample(i + 2));
        if (lane)
            expect(found.right, sample(i - 1));
        expect(found.mirrored, sample(i ^ 7));
        expect(found.chosen, sample(i - lane + i % 5));
    }
}

CHECK(subgroups) {
    Shared<Collective> found(q, 128);
    Shared<Shuffled> shuffled(q, 128);
    InSubgroups kernel = {found.data, shuffled.data};
    q.parallel_for(sycl::nd_range<1>(128, 128), kernel).wait();
    expect_subgroups(kernel, shuffled[0].size);
    std::cout << "unless required " << shuffled[0].size << '\n';
}

template <int Size> static void check_required_size(sycl::queue &q) {
    auto sizes = q.get_device().get_info<sycl::info::device::sub_group_sizes>();
    if (!std::count(sizes.begin(), sizes.end(), Size))
        return;
    Shared<Collective> found(q, 128);
    Shared<Shuffled> shuffled(q, 128);
    InSubgroups kernel = {found.data, shuffled.data};
    q.parallel_for(sycl::nd_range<1>(128, 128),
                   [=](sycl::nd_item<1> it) [[sycl::reqd_sub_group_size(Size)]] { kernel(it); })
        .wait();
    expect_subgroups(kernel, Size);
}

CHECK(each_listed_subgroup_size) {
    check_required_size<8>(q);
    check_required_size<16>(q);
    check_required_size<32>(q);
}
