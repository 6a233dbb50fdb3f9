/* `builds sources SALT` builds and launches 60 one-line programs. `builds THREADS SALT` builds one
 * program of 100 kernels, and launches each in one work-group of that size. The salt makes the code
 * new to every cache. */
#include "host.h"

enum { SOURCES = 60, KERNELS = 100 };

static void launch(cl_program program, int number, size_t threads, cl_mem out) {
    char name[16];
    snprintf(name, sizeof name, "k%d", number);
    cl_kernel kernel = MADE(clCreateKernel, program, name);
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, &threads, 0, NULL, NULL));
    OK(clFinish(queue));
    OK(clReleaseKernel(kernel));
}

static int write_kernel(char *to, int number, const char *salt) {
    return sprintf(to, "kernel void k%d(global int *out) { out[get_global_id(0)] += %s + %d; }\n",
                   number, salt, number);
}

int main(int count, char **words) {
    EXPECT(count, 3);
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = MADE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = new_queue();
    cl_mem out = MADE(clCreateBuffer, context, 0, 4096, NULL);
    static char text[KERNELS * 128];
    size_t threads = atoi(words[1]);
    for (int i = 0; !threads && i < SOURCES; i++) {
        write_kernel(text, i, words[2]);
        launch(built(from_source(text)), i, 1, out);
    }
    for (int i = 0, end = 0; threads && i < KERNELS; i++)
        end += write_kernel(text + end, i, words[2]);
    cl_program program = threads ? built(from_source(text)) : NULL;
    for (int i = 0; threads && i < KERNELS; i++)
        launch(program, i, threads, out);
    return 0;
}
