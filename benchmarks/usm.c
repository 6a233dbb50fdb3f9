/* `usm kernels.cl ROUNDS` prints processor times in pairs: a name, ours, and the peer's. */
#include "usm.h"

#include <time.h>

enum { SIZE = 64 << 20, LAUNCHES = 1000, ITEMS = 256, FEW = 10, MANY = 10000 };

static cl_kernel kernel;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* With a flush after each, they cannot all wait behind one comparison of the memory. */
static void launches(Byte *array) {
    OK(set_pointer(kernel, 0, array));
    for (int i = 0; i < LAUNCHES; i++) {
        launch(queue, kernel, ITEMS, NULL);
        OK(clFlush(queue));
    }
}

/* With device memory the program does the two copies itself. */
static double there_and_back(Byte *array, Byte *for_host, int round) {
    memset(for_host, round + 1, SIZE);
    double start = now();
    if (array != for_host)
        OK(copy(queue, CL_TRUE, array, for_host, SIZE, 0, NULL, NULL));
    launches(array);
    OK(array != for_host ? copy(queue, CL_TRUE, for_host, array, SIZE, 0, NULL, NULL)
                         : clFinish(queue));
    double seconds = now() - start;
    EXPECT(for_host[ITEMS], (Byte)(round + 1 + LAUNCHES));
    return seconds;
}

static double among(int count) {
    static Byte *live[MANY];
    for (int i = 0; i < count; i++)
        live[i] = (i % 2 ? on_device : shared)(ITEMS + 1);
    double start = now();
    launches(live[0]);
    OK(clFinish(queue));
    double seconds = now() - start;
    for (int i = 0; i < count; i++)
        OK(mem_free(context, live[i]));
    return seconds;
}

int main(int count, char **words) {
    EXPECT(count, 3);
    set_up(words[1]);
    kernel = kernel_named("from_one");
    allow_indirect(kernel);
    Byte *managed = shared(SIZE), *own = on_device(SIZE), *plain = malloc(SIZE);
    printf("host memory %p %d\n", managed, SIZE);
    for (int round = 0; round < atoi(words[2]); round++) {
        double ours = there_and_back(managed, managed, round);
        printf("time managed %f %f\n", ours, there_and_back(own, plain, round));
        double many = among(MANY);
        printf("time allocations %f %f\n", many, among(FEW));
    }
    return 0;
}
