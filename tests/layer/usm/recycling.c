/* radeonsi reuses freed memory for another kind: `recycling kernels.cl SCENARIO...`. */
#include "usm.h"

enum { PAGE = 4096, MEGA = 1 << 20 };

static cl_kernel counter;

static void *svm(size_t size) {
    void *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
    EXPECT(!memory, false);
    return memory;
}

static cl_mem counted_buffer(size_t size) {
    cl_mem buffer = MADE(clCreateBuffer, context, 0, size, NULL);
    cl_int value = 41;
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    OK(clSetKernelArg(counter, 0, sizeof buffer, &buffer));
    launch(queue, counter, 1, NULL);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    EXPECT(value, 42);
    return buffer;
}

static void count_in(void *memory) {
    cl_int value = 41;
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, memory, &value, sizeof value, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(counter, 0, memory));
    launch(queue, counter, 1, NULL);
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, &value, memory, sizeof value, 0, NULL, NULL));
    EXPECT(value, 42);
}

/* One of these has the size that the layer gave the SVM. */
static void buffers_from(size_t size) {
    for (int pages = 0; pages < 4; pages++)
        OK(clReleaseMemObject(counted_buffer(size + pages * PAGE)));
}

static void svm_to_buffer(void) {
    clSVMFree(context, svm(4 * MEGA));
    buffers_from(4 * MEGA);
    OK(clEnqueueSVMFree(queue, 1, (void *[]){svm(5 * MEGA)}, NULL, NULL, 0, NULL, NULL));
    OK(clFinish(queue));
    buffers_from(5 * MEGA);
}

/* The driver cuts these from 2 MiB. */
static void svm_to_small_buffers(void) {
    clSVMFree(context, svm(2 * MEGA));
    OK(clReleaseMemObject(counted_buffer(MEGA / 8)));
}

static void buffer_to_svm(void) {
    buffers_from(6 * MEGA);
    void *memory = svm(6 * MEGA);
    count_in(memory);
    OK(clFinish(queue));
    clSVMFree(context, memory);
    /* The crash comes when the cache drops it. */
    usleep(600000);
    OK(clReleaseMemObject(MADE(clCreateBuffer, context, 0, 3 * MEGA, NULL)));
}

static void svm_to_smaller_svm(void) {
    for (size_t size = 3 * PAGE; size <= 12 * MEGA; size *= 1024) {
        void *neighbour = svm(size);
        clSVMFree(context, svm(size));
        void *smaller = svm(size / 3 * 2);
        count_in(smaller);
        count_in(neighbour);
        clSVMFree(context, smaller);
        clSVMFree(context, neighbour);
    }
}

static void usm_and_globals(void) {
    fetch_functions();
    OK(blocking_free(context, on_device(7 * MEGA - 100)));
    buffers_from(7 * MEGA);
    const char *text = "global int big[(9 << 18) - 99]; kernel void k(int i) { big[i] = 1; }";
    OK(clReleaseProgram(built(from_source(text))));
    buffers_from(9 * MEGA);
}

static void at_random(void) {
    unsigned seed = 1;
    void *svms[4] = {0};
    cl_mem buffers[4] = {0};
    for (int step = 0; step < 200; step++) {
        size_t size = ((size_t)PAGE << rand_r(&seed) % 12) + rand_r(&seed) % 5 * PAGE;
        int place = rand_r(&seed) % 4;
        if (rand_r(&seed) % 2) {
            clSVMFree(context, svms[place]);
            count_in(svms[place] = svm(size));
        } else {
            OK(buffers[place] ? clReleaseMemObject(buffers[place]) : CL_SUCCESS);
            buffers[place] = counted_buffer(size);
        }
    }
    for (int place = 0; place < 4; place++) {
        clSVMFree(context, svms[place]);
        OK(clReleaseMemObject(buffers[place]));
    }
}

int main(int count, char **words) {
    static const Scenario SCENARIOS[] = {
        SCENARIO(svm_to_buffer),      SCENARIO(svm_to_small_buffers), SCENARIO(buffer_to_svm),
        SCENARIO(svm_to_smaller_svm), SCENARIO(usm_and_globals),      SCENARIO(at_random),
        {0},
    };
    open_device(words[1]);
    counter = kernel_named("count");
    play(SCENARIOS, words + 2, count - 2);
    OK(clReleaseKernel(counter));
    tear_down();
    return 0;
}
