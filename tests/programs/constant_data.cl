// Plain constant-space data stays as it is, beside a global that is converted.
//! launch look_up(1)
//! launch look_up(3)
constant int primes[4] = {2, 3, 5, 7};
global long product = 1;

__attribute__((noinline)) int at(constant int *table, int index) { return table[index]; }

kernel void look_up(global long *out, int index) { out[0] = product *= at(primes, index); }
