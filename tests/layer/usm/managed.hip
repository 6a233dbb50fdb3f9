// Managed and pinned memory, as HIP programs use them.
#include "check.h"

#include <new>
#include <thread>
#include <unistd.h>

constexpr int N = 1024;

struct Node {
    Node *next;
    int value;
};

__global__ void add(int *to, const int *from) { to[threadIdx.x] += from[threadIdx.x]; }

__global__ void double_each(Node *node) {
    for (; node; node = node->next) node->value *= 2;
}

template <class T> T *managed(int count) {
    T *memory;
    OK(hipMallocManaged(&memory, count * sizeof *memory));
    return memory;
}

struct Seen {
    int *memory, value;
};

static void look(hipStream_t, hipError_t, void *data) {
    Seen *seen = static_cast<Seen *>(data);
    seen->value = *seen->memory;
}

static void each_way_to_wait() {
    int *x = managed<int>(N), *y = managed<int>(N), *device, plain;
    hipStream_t stream;
    hipEvent_t event;
    OK(hipStreamCreate(&stream));
    OK(hipEventCreate(&event));
    OK(hipMalloc(&device, sizeof plain));
    for (int way = 0; way < 6; way++) {
        for (int i = 0; i < N; i++) x[i] = i, y[i] = way;
        add<<<1, N, 0, stream>>>(y, x);
        OK(hipEventRecord(event, stream));
        Seen seen = {y + N - 1, 0};
        if (way == 0) OK(hipStreamSynchronize(stream));
        if (way == 1) OK(hipEventSynchronize(event));
        if (way == 2) while (hipEventQuery(event) != hipSuccess) usleep(100);
        if (way == 3) OK(hipMemcpy(&plain, device, sizeof plain, hipMemcpyDeviceToHost));
        if (way == 4) OK(hipStreamAddCallback(stream, look, &seen, 0));
        if (way >= 4) OK(hipDeviceSynchronize());
        CHECK(way != 4 || seen.value == N - 1 + way);
        for (int i = 0; i < N; i++) CHECK(y[i] == i + way);
    }
}

static void stored_pointers() {
    Node *first = nullptr;
    for (int i = 1; i <= 40; i++) first = new (managed<Node>(1)) Node{first, i};
    double_each<<<1, 1>>>(first);
    OK(hipDeviceSynchronize());
    for (int i = 40; i; i--, first = first->next) CHECK(first->value == 2 * i);
}

static void copies_fills_and_files() {
    int *x = managed<int>(N), *y = managed<int>(N), plain[N];
    for (int i = 0; i < N; i++) plain[i] = i;
    FILE *file = tmpfile();
    CHECK(fwrite(plain, sizeof plain, 1, file) == 1);
    rewind(file);
    OK(hipMemset(y, 1, sizeof plain));
    CHECK(fread(x, sizeof plain, 1, file) == 1);
    OK(hipMemPrefetchAsync(x, sizeof plain, 0));
    add<<<1, N>>>(y, x);
    OK(hipMemcpy(x + 1, y, 2 * sizeof *x, hipMemcpyDefault));
    CHECK(x[0] == 0 && x[1] == 0x01010101 && x[2] == 0x01010102 && x[3] == 3);
    OK(hipFree(x));
    OK(hipFree(y));
}

// The host prepares one half of a pinned allocation while the card has the other.
static void double_buffering() {
    int *pinned;
    hipStream_t streams[2];
    OK(hipHostMalloc(&pinned, 2 * N * sizeof *pinned));
    for (auto &stream : streams) OK(hipStreamCreate(&stream));
    for (int round = 0; round < 8; round++) {
        int *half = pinned + round % 2 * N;
        OK(hipStreamSynchronize(streams[round % 2]));
        for (int i = 0; round >= 2 && i < N; i++) CHECK(half[i] == 2 * (i + round - 2));
        for (int i = 0; i < N; i++) half[i] = i + round;
        add<<<1, N, 0, streams[round % 2]>>>(half, half);
    }
    OK(hipDeviceSynchronize());
}

// The test counts the bytes that move.
static void many_launches() {
    int *large = managed<int>(1 << 18);
    printf("host memory %p %d\n", large, 1 << 20);
    for (int i = 0; i < 1 << 18; i++) large[i] = 1;
    for (int i = 0; i < 200; i++) add<<<1, 1>>>(large, large + 1);
    OK(hipDeviceSynchronize());
    CHECK(large[0] == 201);
}

int main() {
    each_way_to_wait();
    stored_pointers();
    copies_fills_and_files();
    std::thread other(double_buffering);
    double_buffering();
    other.join();
    many_launches();
    puts("PASSED");
}
