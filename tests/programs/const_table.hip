// In HIP, const tables and string literals are in global space too.
//! kept [O0] \.str
//! launch look_up(1)
//! launch look_up(6)
__device__ const short primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

NOINLINE __device__ int digit(int index) {
    const char *digits = "0123456789abcdef";
    return digits[index];
}

KERNEL look_up(long *out, int index) {
    const int squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};
    out[0] = primes[index];
    out[1] = squares[index];
    out[2] = digit(index + 8);
}
