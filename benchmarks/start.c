/* The least that an OpenCL program does: `start SOURCE OPTIONS` builds `k` and launches it once. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

int main(int count, char **words) {
    static char source[1 << 24];
    FILE *file = count == 3 ? fopen(words[1], "rb") : NULL;
    if (!file || !fread(source, 1, sizeof source - 1, file))
        return 2;
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, words[2], NULL, NULL))
        return 1;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_int), NULL, NULL);
    size_t one = 1;
    return clSetKernelArg(kernel, 0, sizeof out, &out) ||
           clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL) ||
           clFinish(queue);
}
