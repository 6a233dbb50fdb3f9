/* What the scenarios of host.c share: plain OpenCL calls that stop at the first surprise. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(actual, wanted) expect(actual, wanted, #actual, __LINE__)
#define OK(call) EXPECT(call, CL_SUCCESS)
#define MADE(function, ...)                                                                        \
    ({                                                                                             \
        cl_int status_ = 1;                                                                        \
        __auto_type made_ = function(__VA_ARGS__, &status_);                                       \
        expect(status_, CL_SUCCESS, #function, __LINE__);                                          \
        made_;                                                                                     \
    })
#define INFO(type, function, ...)                                                                  \
    ({                                                                                             \
        type value_;                                                                               \
        OK(function(__VA_ARGS__, sizeof value_, &value_, NULL));                                   \
        value_;                                                                                    \
    })
/* The AMD shim executes nothing, so its results mean nothing. */
#define RESULT(actual, wanted)                                                                     \
    ({                                                                                             \
        long result_ = actual;                                                                     \
        if (executes)                                                                              \
            expect(result_, wanted, #actual, __LINE__);                                            \
    })

typedef struct {
    unsigned char *data;
    size_t size;
} Bytes;

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static Bytes module, source;
static bool executes;

static void expect(long actual, long wanted, const char *what, int line) {
    if (actual != wanted) {
        fprintf(stderr, "line %d: %s is %ld, not %ld\n", line, what, actual, wanted);
        exit(1);
    }
}

static Bytes read_file(const char *path) {
    Bytes file = {calloc(1 << 20, 1), 0};
    FILE *stream = fopen(path, "rb");
    EXPECT(stream != NULL, true);
    file.size = fread(file.data, 1, 1 << 20, stream);
    fclose(stream);
    return file;
}

static void mark(const char *text) {
    printf("host %s\n", text);
    fflush(stdout);
}

static cl_program from_il(void) {
    return MADE(clCreateProgramWithIL, context, module.data, module.size);
}

static cl_program from_source(const char *text) {
    return MADE(clCreateProgramWithSource, context, 1, &text, NULL);
}

static cl_program from_binary(Bytes binary) {
    const unsigned char *data = binary.data;
    cl_int loaded = 1;
    cl_program program =
        MADE(clCreateProgramWithBinary, context, 1, &device, &binary.size, &data, &loaded);
    OK(loaded);
    free(binary.data);
    return program;
}

static Bytes binary_of(cl_program program) {
    Bytes binary = {.size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES)};
    binary.data = malloc(binary.size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.data, &binary.data, NULL));
    return binary;
}

static cl_program reloaded(cl_program program) {
    Bytes binary = binary_of(program);
    OK(clReleaseProgram(program));
    return from_binary(binary);
}

static bool log_has(cl_program program, const char *words) {
    char log[8192];
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    if (!strstr(log, words))
        fprintf(stderr, "the log is: %s\n", log);
    return strstr(log, words);
}

static cl_program built(cl_program program) {
    cl_int status = clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL);
    if (status != CL_SUCCESS)
        log_has(program, "the build worked");
    OK(status);
    return program;
}

static cl_program compiled(cl_program program) {
    OK(clCompileProgram(program, 0, NULL, "-cl-std=CL3.0", 0, NULL, NULL, NULL, NULL));
    return program;
}

static cl_mem with_output(cl_kernel kernel, cl_int argument) {
    cl_mem out = MADE(clCreateBuffer, context, CL_MEM_READ_WRITE, sizeof(cl_long), NULL);
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clSetKernelArg(kernel, 1, sizeof argument, &argument));
    return out;
}

static void start(cl_command_queue on, cl_kernel kernel, const cl_event *after) {
    size_t one = 1;
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &one, NULL, after != NULL, after, NULL));
}

static long collect(cl_command_queue on, cl_mem out) {
    cl_long value;
    OK(clEnqueueReadBuffer(on, out, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    OK(clReleaseMemObject(out));
    return value;
}

static long call_on(cl_command_queue on, cl_program program, const char *name, cl_int argument) {
    cl_kernel kernel = MADE(clCreateKernel, program, name);
    cl_mem out = with_output(kernel, argument);
    start(on, kernel, NULL);
    OK(clReleaseKernel(kernel));
    return collect(on, out);
}

static long call(cl_program program, const char *name, cl_int argument) {
    return call_on(queue, program, name, argument);
}

static cl_command_queue new_queue(void) {
    return MADE(clCreateCommandQueueWithProperties, context, device, NULL);
}
