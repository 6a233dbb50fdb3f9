/* cl_intel_global_variable_access, and the subgroup size that a kernel requires. */
#include "host.h"

#include <sanitizer/lsan_interface.h>

static cl_int (*read_global)(cl_command_queue, cl_program, const char *, cl_bool, size_t, size_t,
                             void *, cl_uint, const cl_event *, cl_event *);
static __typeof__(read_global) write_global;

/* Mesa leaks its complaint about a module that it cannot decode. */
static cl_program loaded(void) {
    __lsan_disable();
    cl_program program = from_il();
    __lsan_enable();
    return program;
}

static cl_int write_now(cl_program program, const char *name, size_t size, size_t offset) {
    cl_int values[] = {100, 200};
    return write_global(queue, program, name, CL_TRUE, size, offset, values, 0, NULL, NULL);
}

static void by_either_name(cl_program program) {
    cl_int seen = 0;
    OK(read_global(queue, program, "_Z5table", CL_TRUE, 4, 12, &seen, 0, NULL, NULL));
    EXPECT(seen, 40);
    OK(write_now(program, "_Z5table", 8, 4));
    EXPECT(call(program, "k", 2), 200);
    OK(write_now(program, "table", 4, 8));
    EXPECT(call(program, "k", 2), 100);
    EXPECT(call(program, "k", 3), 40);
    OK(clReleaseProgram(program));
}

static void misuse(void) {
    cl_program program = loaded(), plain = built(from_source("kernel void k() {}"));
    EXPECT(write_now(program, "table", 4, 0), CL_INVALID_PROGRAM_EXECUTABLE);
    built(program);
    EXPECT(write_now(program, "absent", 4, 0), CL_INVALID_ARG_VALUE);
    EXPECT(write_now(plain, "table", 4, 0), CL_INVALID_ARG_VALUE);
    EXPECT(write_now(program, NULL, 4, 0), CL_INVALID_VALUE);
    EXPECT(write_now(program, "table", 8, 12), CL_INVALID_VALUE);
    EXPECT(write_now(program, "table", 8, -4), CL_INVALID_VALUE);
    EXPECT(write_now(NULL, "table", 4, 0), CL_INVALID_PROGRAM);
    OK(write_now(program, "table", 0, 16));
    cl_int seen;
    EXPECT(read_global(NULL, program, "table", CL_TRUE, 4, 0, &seen, 0, NULL, NULL),
           CL_INVALID_COMMAND_QUEUE);
    EXPECT(read_global(queue, program, "table", CL_TRUE, 4, 0, &seen, 1, NULL, NULL),
           CL_INVALID_EVENT_WAIT_LIST);
    OK(clReleaseProgram(program));
    OK(clReleaseProgram(plain));
}

/* The program is gone before either copy starts. */
static void behind_an_event(void) {
    cl_program program = built(loaded());
    cl_event gate = MADE(clCreateUserEvent, context), written, read;
    cl_int value = 0, seen[2] = {0};
    OK(write_global(queue, program, "table", CL_FALSE, 4, 0, &value, 1, &gate, &written));
    OK(read_global(queue, program, "table", CL_FALSE, 8, 0, seen, 1, &written, &read));
    EXPECT(INFO(cl_command_type, clGetEventInfo, read, CL_EVENT_COMMAND_TYPE), 0x418E);
    EXPECT(INFO(cl_command_type, clGetEventInfo, written, CL_EVENT_COMMAND_TYPE), 0x418F);
    OK(clReleaseProgram(program));
    OK(clFlush(queue));
    value = 7;
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &read));
    EXPECT(100 * seen[0] + seen[1], 720);
    OK(clReleaseEvent(gate));
    OK(clReleaseEvent(written));
    OK(clReleaseEvent(read));
}

/* The driver cannot decode this module, so it finds no constant in it. */
static void specialised(void) {
    cl_program program = loaded();
    const cl_long added = 1L << 40;
    EXPECT(clSetProgramSpecializationConstant(program, 7, 4, &added), CL_INVALID_VALUE);
    EXPECT(clSetProgramSpecializationConstant(program, 9, 8, &added) != CL_SUCCESS, true);
    OK(clSetProgramSpecializationConstant(program, 7, 8, &added));
    OK(clSetProgramSpecializationConstant(program, 8, 1, &(cl_uchar){1}));
    EXPECT(call(built(program), "k", 0), added + 10);
    OK(clReleaseProgram(program));
}

static size_t ask(cl_kernel kernel, cl_kernel_sub_group_info name, size_t given) {
    return INFO(size_t, clGetKernelSubGroupInfo, kernel, device, name, sizeof given, &given);
}

static void subgroups(void) {
    cl_program program = built(loaded());
    cl_kernel kernel = MADE(clCreateKernel, program, "k");
    EXPECT(ask(kernel, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0), 16);
    EXPECT(ask(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 64), 16);
    EXPECT(ask(kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 65), 5);
    EXPECT(ask(kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3), 48);
    EXPECT(ask(kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 1000), 0);
    EXPECT(16 * ask(kernel, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0),
           INFO(size_t, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

static void *function(const char *name) {
    return clGetExtensionFunctionAddressForPlatform(platform, name);
}

int main(int count, char **words) {
    EXPECT(count, 2);
    module = read_file(words[1]);
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    read_global = function("clEnqueueReadGlobalVariableINTEL");
    write_global = function("clEnqueueWriteGlobalVariableINTEL");
    context = MADE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = new_queue();

    by_either_name(built(loaded()));
    by_either_name(built(reloaded(built(loaded()))));
    cl_program object = compiled(loaded());
    by_either_name(MADE(clLinkProgram, context, 0, NULL, "", 1, &object, NULL, NULL));
    OK(clReleaseProgram(object));
    misuse();
    behind_an_event();
    specialised();
    subgroups();

    OK(clFinish(queue));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    mark("done");
}
