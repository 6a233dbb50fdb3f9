// A C host that knows nothing of globargs. It uses the first device of the first platform.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static char module_path[4096];

static void check(cl_int status, int line) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "error %d at line %d\n", status, line);
        exit(1);
    }
}
#define CHECK(status) check(status, __LINE__)

static void answer(const void *data, size_t size) {
    printf("\n@@ ok ");
    for (size_t i = 0; i < size; i++)
        printf("%02x", ((const unsigned char *)data)[i]);
    printf("\n");
}

static void refuse(void) {
    size_t size;
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    char *log = calloc(size + 1, 1);
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL));
    for (char *newline; (newline = strchr(log, '\n'));)
        *newline = ' ';
    printf("\n@@ refused %s\n", log);
    free(log);
}

static void release_program(void) {
    if (program)
        CHECK(clReleaseProgram(program));
    program = NULL;
}

static void build_program(void) {
    FILE *file = fopen(module_path, "rb");
    CHECK(!file || fseek(file, 0, SEEK_END));
    size_t size = (size_t)ftell(file);
    void *module = malloc(size);
    rewind(file);
    CHECK(fread(module, 1, size, file) != size || fclose(file));

    cl_int status;
    release_program();
    program = clCreateProgramWithIL(context, module, size, &status);
    CHECK(status);
    free(module);
    status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
        refuse();
        return;
    }
    CHECK(status);
    answer(NULL, 0);
}

static char *operand(void) { return strtok(NULL, " "); }

static void launch(void) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, operand(), &status);
    CHECK(status);
    size_t size = (size_t)atol(operand()) * sizeof(cl_long);
    size_t items = (size_t)atol(operand());
    size_t group = (size_t)atol(operand());
    void *output = calloc(size, 1);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, output, &status);
    CHECK(status);

    cl_uint count = 0, declared;
    CHECK(clSetKernelArg(kernel, count++, sizeof buffer, &buffer));
    for (char *text; (text = operand());) {
        cl_int value = atoi(text);
        CHECK(clSetKernelArg(kernel, count++, sizeof value, &value));
    }
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof declared, &declared, NULL));
    CHECK(declared != count);

    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
    CHECK(clReleaseKernel(kernel));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, output, 0, NULL, NULL));
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(buffer));
    answer(output, size);
    free(output);
}

int main(void) {
    cl_int status;
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    CHECK(status);

    char line[sizeof module_path];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        const char *action = strtok(line, " ");
        if (!strcmp(action, "load")) {
            operand();
            strcpy(module_path, strtok(NULL, ""));
            build_program();
        } else if (!strcmp(action, "reset")) {
            build_program();
        } else if (!strcmp(action, "launch")) {
            launch();
        } else {
            CHECK(strcmp(action, "unload"));
            release_program();
            answer(NULL, 0);
        }
        fflush(stdout);
    }
    return 0;
}
