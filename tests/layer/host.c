/* An OpenCL program that knows nothing of globargs: `host counter.spv counter.cl SCENARIO...`. */
#include "host.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void counts(cl_program program) {
    RESULT(call(program, "bump", 1), 42);
    RESULT(call(program, "bump", 10), 62);
    RESULT(call(program, "peek", 0), 62);
    RESULT(call(program, "plain", 7), 7);
    OK(clReleaseProgram(program));
}

static void il(void) { counts(built(from_il())); }

static void il_khr(void) {
    clCreateProgramWithILKHR_fn create =
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    counts(built(MADE(create, context, module.data, module.size)));
}

static void source_in_pieces(void) {
    const char *pieces[] = {(char *)source.data, (char *)source.data + 9};
    size_t lengths[] = {9, 0};
    counts(built(MADE(clCreateProgramWithSource, context, 2, pieces, lengths)));
}

static void CL_CALLBACK on_built(cl_program program, void *status) {
    *(cl_build_status *)status =
        INFO(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
}

static void programs(void) {
    cl_program first = from_il(), second = built(from_il());
    cl_int status;
    clCreateKernel(first, "bump", &status);
    EXPECT(status, CL_INVALID_PROGRAM_EXECUTABLE);
    EXPECT(clBuildProgram(first, 1, NULL, "", NULL, NULL), CL_INVALID_VALUE);
    cl_build_status told = CL_BUILD_NONE;
    OK(clBuildProgram(first, 1, &device, "-cl-mad-enable", on_built, &told));
    EXPECT(told, CL_BUILD_SUCCESS);

    char text[1 << 16];
    size_t size;
    OK(clGetProgramBuildInfo(first, device, CL_PROGRAM_BUILD_OPTIONS, sizeof text, text, NULL));
    EXPECT(strcmp(text, "-cl-mad-enable"), 0);
    OK(clGetProgramInfo(first, CL_PROGRAM_IL, sizeof text, text, &size));
    EXPECT(size == module.size && !memcmp(text, module.data, size), true);
    EXPECT(INFO(size_t, clGetProgramInfo, first, CL_PROGRAM_NUM_KERNELS), 3);
    EXPECT(INFO(cl_uint, clGetProgramInfo, first, CL_PROGRAM_REFERENCE_COUNT), 1);
    EXPECT(INFO(size_t, clGetProgramBuildInfo, first, device,
                CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) >= 32,
           true);
    EXPECT(clGetProgramBuildInfo(first, device, CL_PROGRAM_BUILD_STATUS, 1, text, NULL),
           CL_INVALID_VALUE);

    RESULT(call(first, "bump", 5), 50);
    RESULT(call(second, "peek", 0), 40);
    cl_kernel attached = MADE(clCreateKernel, first, "peek");
    EXPECT(clBuildProgram(first, 0, NULL, "", NULL, NULL), CL_INVALID_OPERATION);
    RESULT(call(first, "peek", 0), 50);
    OK(clReleaseKernel(attached));
    counts(built(first));
    OK(clRetainProgram(second));
    OK(clReleaseProgram(second));
    counts(second);
}

static void has_two_arguments(cl_kernel kernel, cl_program program) {
    EXPECT(INFO(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), 2);
    EXPECT(INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM) == program, true);
    cl_mem none = NULL;
    char name[64];
    EXPECT(clSetKernelArg(kernel, 2, sizeof none, &none), CL_INVALID_ARG_INDEX);
    EXPECT(clSetKernelArgSVMPointer(kernel, 2, NULL), CL_INVALID_ARG_INDEX);
    EXPECT(clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_NAME, sizeof name, name, NULL),
           CL_INVALID_ARG_INDEX);
    const char *setters[] = {"clSetKernelArgDevicePointerEXT", "clSetKernelArgSVMPointerARM"};
    for (int i = 0; i < 2; i++) {
        cl_int (*set)(cl_kernel, cl_uint, cl_ulong) =
            clGetExtensionFunctionAddressForPlatform(platform, setters[i]);
        EXPECT(set(kernel, 2, 0), CL_INVALID_ARG_INDEX);
    }
}

static void kernels(void) {
    cl_program program = built(from_il());
    cl_kernel all[3];
    cl_uint count;
    OK(clCreateKernelsInProgram(program, 0, NULL, &count));
    EXPECT(count, 3);
    EXPECT(clCreateKernelsInProgram(program, 2, all, NULL), CL_INVALID_VALUE);
    OK(clCreateKernelsInProgram(program, 3, all, NULL));
    for (int i = 0; i < 3; i++) {
        has_two_arguments(all[i], program);
        EXPECT(clEnqueueTask(queue, all[i], 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
        cl_mem out = with_output(all[i], 1);
        cl_event done;
        OK(clEnqueueTask(queue, all[i], 0, NULL, &done));
        OK(clWaitForEvents(1, &done));
        OK(clReleaseEvent(done));
        collect(queue, out);
        OK(clReleaseKernel(all[i]));
    }
    cl_int status;
    clCreateKernel(program, "absent", &status);
    EXPECT(status, CL_INVALID_KERNEL_NAME);

    cl_kernel original = MADE(clCreateKernel, program, "bump");
    cl_mem out = with_output(original, 4);
    cl_kernel clone = MADE(clCloneKernel, original);
    OK(clRetainKernel(clone));
    OK(clReleaseKernel(clone));
    OK(clReleaseKernel(original));
    OK(clReleaseProgram(program));
    has_two_arguments(clone, program);
    start(queue, clone, NULL);
    RESULT(collect(queue, out), 50);
    RESULT(call(program, "peek", 0), 50); /* The clone keeps the program alive. */
    OK(clReleaseKernel(clone));
}

static void binaries(void) {
    cl_program program = built(from_il());
    RESULT(call(program, "bump", 3), 46);
    Bytes binary = binary_of(program);
    const unsigned char *data = binary.data;
    for (size_t place = 7; place < binary.size; place += 1 + place / 8) {
        cl_int status, loaded;
        binary.data[place] ^= 0x10;
        cl_program damaged =
            clCreateProgramWithBinary(context, 1, &device, &binary.size, &data, &loaded, &status);
        EXPECT(!damaged && status == CL_INVALID_BINARY && loaded == status, true);
        binary.data[place] ^= 0x10;
        clCreateProgramWithBinary(context, 1, &device, &place, &data, NULL, &status);
        EXPECT(status, CL_INVALID_BINARY);
    }
    free(binary.data);
    program = reloaded(reloaded(program));
    EXPECT(clCompileProgram(program, 0, NULL, "", 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    counts(built(reloaded(built(program))));
}

static cl_program linked(const char *options, cl_program first, cl_program second) {
    cl_program inputs[] = {first, second};
    cl_program program =
        MADE(clLinkProgram, context, 0, NULL, options, second ? 2 : 1, inputs, NULL, NULL);
    OK(clReleaseProgram(first));
    if (second)
        OK(clReleaseProgram(second));
    return program;
}

static void linking(void) {
    const char *sharer = "extern global long counter;"
                         "kernel void add(global long *out, int n) { *out = counter += n; }";
    cl_program program = linked("", compiled(from_il()), compiled(from_source(sharer)));
    RESULT(call(program, "add", 5), 45);
    RESULT(call(program, "add", -5), 40);
    EXPECT(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_INVALID_OPERATION);
    counts(built(reloaded(program)));

    /* This one has no globals, so the driver compiles it and makes its library. */
    const char *caller = "long advance(long);"
                         "kernel void twice(global long *out, int n) { *out = advance(2 * n); }";
    cl_program library = reloaded(linked("-create-library", compiled(from_source(caller)), NULL));
    cl_program object = reloaded(compiled(from_source((char *)source.data)));
    EXPECT(
        INFO(cl_program_binary_type, clGetProgramBuildInfo, object, device, CL_PROGRAM_BINARY_TYPE),
        CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    library = reloaded(linked("-create-library", library, object));
    EXPECT(INFO(cl_program_binary_type, clGetProgramBuildInfo, library, device,
                CL_PROGRAM_BINARY_TYPE),
           CL_PROGRAM_BINARY_TYPE_LIBRARY);
    program = linked("", library, NULL);
    RESULT(call(program, "twice", 1), 44);
    RESULT(call(program, "twice", -1), 40);
    counts(program);

    cl_program inputs[] = {compiled(from_source(sharer)), from_il()};
    cl_int status;
    EXPECT(clLinkProgram(context, 0, NULL, "", 2, inputs, NULL, NULL, &status) == NULL, true);
    EXPECT(status, CL_INVALID_OPERATION);
    program = clLinkProgram(context, 0, NULL, "", 1, inputs, NULL, NULL, &status);
    EXPECT(status, CL_LINK_PROGRAM_FAILURE);
    EXPECT(log_has(program, "counter"), true);
    OK(clReleaseProgram(program));
    OK(clReleaseProgram(inputs[0]));
    OK(clReleaseProgram(inputs[1]));
}

static void failures(void) {
    cl_program program =
        from_source("#ifdef MISSING\nextern\n#endif\n global long value;"
                    "kernel void k(global long *out, int n) { *out = value + n; }");
    for (int round = 0; round < 2; round++) {
        cl_build_status told = CL_BUILD_NONE;
        EXPECT(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0 -DMISSING", on_built, &told),
               CL_BUILD_PROGRAM_FAILURE);
        EXPECT(told, CL_BUILD_ERROR);
        EXPECT(log_has(program, "globargs: error:") && log_has(program, "value"), true);
        cl_int status;
        EXPECT(clCreateKernel(program, "k", &status) == NULL, true);
        EXPECT(status, CL_INVALID_PROGRAM_EXECUTABLE);
        EXPECT(clCreateKernelsInProgram(program, 0, NULL, NULL), CL_INVALID_PROGRAM_EXECUTABLE);
        EXPECT(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), 0);
        RESULT(call(built(program), "k", 3), 3);
    }
    OK(clReleaseProgram(program));
}

/* The application lets go of everything while a launch is still waiting. */
static void lifetime(void) {
    cl_program program = built(from_il());
    cl_kernel kernel = MADE(clCreateKernel, program, "bump");
    cl_mem out = with_output(kernel, 1);
    cl_event gate = MADE(clCreateUserEvent, context);
    start(queue, kernel, &gate);
    OK(clFlush(queue));

    /* That launch holds up neither another queue nor another build. */
    cl_command_queue other = new_queue();
    RESULT(call_on(other, program, "bump", 10), 60);
    OK(clReleaseCommandQueue(other));
    OK(clReleaseKernel(kernel));
    RESULT(call_on(other = new_queue(), built(program), "peek", 0), 40);
    OK(clReleaseCommandQueue(other));

    mark("open");
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
    RESULT(collect(queue, out), 62);
    mark("finished");
    OK(clReleaseProgram(program));
}

static void exec_info(void) {
    cl_program program = built(from_il());
    cl_kernel kernel = MADE(clCreateKernel, program, "bump");
    void *own = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof own, &own));
    EXPECT(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 3, &own), CL_INVALID_VALUE);
    cl_kernel clone = MADE(clCloneKernel, kernel);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, NULL));
    cl_mem out = with_output(clone, 1);
    start(queue, clone, NULL);
    RESULT(collect(queue, out), 42);
    OK(clReleaseKernel(clone));
    OK(clReleaseKernel(kernel));
    clSVMFree(context, own);
    OK(clReleaseProgram(program));
}

static void *work(void *shared) {
    cl_command_queue own = new_queue();
    for (int round = 0; round < 3; round++) {
        cl_program program = built(from_il());
        for (int i = 1; i <= 10; i++) {
            RESULT(call_on(own, program, "bump", 1), 40 + 2 * i);
            RESULT(call_on(own, shared, "peek", 0), 40);
        }
        OK(clReleaseProgram(program));
    }
    OK(clReleaseCommandQueue(own));
    return NULL;
}

static void threads(void) {
    cl_program shared = built(from_source((char *)source.data));
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        OK(pthread_create(&workers[i], NULL, work, shared));
    for (int i = 0; i < 4; i++)
        OK(pthread_join(workers[i], NULL));
    OK(clReleaseProgram(shared));
}

/* A launch on the second device must leave the first one's globals alone. */
static void two_devices(void) {
    cl_device_id both[2];
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &both[0], NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &both[1], NULL));
    cl_context single = context;
    context = MADE(clCreateContext, NULL, 2, both, NULL, NULL);
    cl_command_queue queues[2];
    for (int i = 0; i < 2; i++)
        queues[i] = MADE(clCreateCommandQueueWithProperties, context, both[i], NULL);
    cl_program program = from_il();
    for (int i = 0; i < 2; i++)
        OK(clBuildProgram(program, 1, &both[i], "", NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel, program, "bump");
    mark("launching");
    for (int round = 1; round <= 2; round++)
        for (int i = 1; i >= 0; i--) {
            cl_mem out = with_output(kernel, 1);
            start(queues[i], kernel, NULL);
            long value = collect(queues[i], out);
            if (i == 0)
                EXPECT(value, 40 + 2 * round);
        }
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    for (int i = 0; i < 2; i++)
        OK(clReleaseCommandQueue(queues[i]));
    OK(clReleaseContext(context));
    context = single;
}

/* What a daemon does before it gets to work. */
static void detach(void) {
    signal(SIGCHLD, SIG_IGN);
    clearenv();
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
}

#define SCENARIO(name) {#name, name}
static const struct {
    const char *name;
    void (*run)(void);
} SCENARIOS[] = {
    SCENARIO(il),       SCENARIO(il_khr),    SCENARIO(source_in_pieces), SCENARIO(programs),
    SCENARIO(kernels),  SCENARIO(binaries),  SCENARIO(linking),          SCENARIO(failures),
    SCENARIO(lifetime), SCENARIO(exec_info), SCENARIO(threads),          SCENARIO(two_devices),
    SCENARIO(detach),
};

int main(int count, char **words) {
    alarm(120);
    module = read_file(words[1]);
    source = read_file(words[2]);
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    executes = INFO(cl_device_type, clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    context = MADE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = new_queue();
    for (int i = 3; i < count; i++) {
        size_t found = 0;
        while (strcmp(SCENARIOS[found].name, words[i]))
            EXPECT(++found < sizeof SCENARIOS / sizeof *SCENARIOS, true);
        SCENARIOS[found].run();
    }
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    return 0;
}
