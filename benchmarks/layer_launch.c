/* Times launches of `k` from two modules: `layer_launch WITH_GLOBALS BY_HAND COUNT ROUNDS`.
 * The peer's calls go straight to the driver's own table, past the loader and the layer. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LAUNCHES = 200, GLOBAL_SIZE = 16 };

static void check(cl_int status) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(1);
    }
}

static cl_kernel load(cl_context context, const char *path) {
    static char module[1 << 20];
    FILE *file = fopen(path, "rb");
    size_t size = fread(module, 1, sizeof module, file);
    fclose(file);
    cl_program program = clCreateProgramWithIL(context, module, size, NULL);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return clCreateKernel(program, "k", NULL);
}

static double seconds(__typeof__(&clEnqueueNDRangeKernel) enqueue, cl_command_queue queue,
                      cl_kernel kernel) {
    struct timespec start, end;
    size_t one = 1;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < LAUNCHES; i++)
        check(enqueue(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    check(clFinish(queue));
    clock_gettime(CLOCK_MONOTONIC, &end);
    return end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9;
}

int main(int word_count, char **words) {
    if (word_count != 5)
        return 2;
    int count = atoi(words[3]), rounds = atoi(words[4]);
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    const cl_icd_dispatch *driver = *(cl_icd_dispatch **)platform;

    cl_kernel ours = load(context, words[1]), peer = load(context, words[2]);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_int), NULL, NULL);
    check(clSetKernelArg(ours, 0, sizeof out, &out));
    check(clSetKernelArg(peer, 0, sizeof out, &out));
    /* One allocation for them all is the fastest way to do it by hand. */
    char *storage = clSVMAlloc(context, CL_MEM_READ_WRITE, count * GLOBAL_SIZE, 0);
    for (int i = 0; i < count; i++)
        check(clSetKernelArgSVMPointer(peer, 1 + i, storage + i * GLOBAL_SIZE));

    for (int round = 0; round < rounds; round++) {
        double taken[2] = {0};
        for (int turn = 0; turn < 2; turn++)
            if ((round + turn) % 2)
                taken[0] = seconds(clEnqueueNDRangeKernel, queue, ours);
            else
                taken[1] = seconds(driver->clEnqueueNDRangeKernel, queue, peer);
        printf("%.9f %.9f\n", taken[0], taken[1]);
    }
    return 0;
}
