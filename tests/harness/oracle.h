// Lets a test program, in HIP or OpenCL C, compile for the host and print what each step gives.
// Work-items run one after another.

#ifdef __OPENCL_C_VERSION__
#define ORACLE_TEXT constant char *
#define atomic_add __sync_fetch_and_add
#else
#define ORACLE_TEXT const char *
#define __device__
#define __host__
#define __global__
#define __constant__
#define __shared__ static
#define NOINLINE
#define KERNEL extern "C" void
#define atomicAdd __sync_fetch_and_add
#define split_float __builtin_frexpf
#define is_shared(pointer, array) ((size_t)(pointer) - (size_t)(array) < sizeof(array))
typedef __SIZE_TYPE__ size_t;
extern "C" int printf(const char *, ...);
#endif

#define get_global_id(dimension) oracle_item
#define get_local_id(dimension) (oracle_item % oracle_group)
#define barrier(flags)

int oracle_fork(void) __asm__("fork");
int oracle_wait(int *) __asm__("wait");
int oracle_main(void) __asm__("main");
static int oracle_run(int segment);

static size_t oracle_item, oracle_group;
static long oracle_output[ORACLE_OUTPUT_WORDS];

static void oracle_answer(const void *data, size_t size) {
    printf("\n@@ ok ");
    for (size_t i = 0; i < size; i++)
        printf("%02x", ((const unsigned char *)data)[i]);
    printf("\n");
}

static void oracle_write(const void *variable, size_t offset, ORACLE_TEXT data, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((char *)variable)[offset + i] = data[i];
    oracle_answer(0, 0);
}

#define ORACLE_LAUNCH(items, group, call)                                                          \
    oracle_group = group;                                                                          \
    for (int word = 0; word < ORACLE_OUTPUT_WORDS; word++)                                         \
        oracle_output[word] = 0;                                                                   \
    for (oracle_item = 0; oracle_item < items; oracle_item++)                                      \
        call;                                                                                      \
    oracle_answer(oracle_output, sizeof oracle_output)

// The steps between two resets get a process of their own, and so the initial values.
int oracle_main(void) {
    for (int segment = 0; segment < ORACLE_SEGMENTS; segment++) {
        int status;
        if (oracle_fork() == 0)
            return oracle_run(segment);
        if (oracle_wait(&status) < 0 || status != 0)
            return 1;
    }
    return 0;
}
