// A table of string literals.
//! kept names \.str.*
//! launch spell(0)
//! launch spell(2)
__device__ const char *names[3] = {"zero", "one", "semi;colon @two\n"};

KERNEL spell(long *out, int which) {
    for (int i = 0; names[which][i]; i++)
        out[i] = names[which][i];
}
