// A global that points into constant space, where a driver's own copy has no lasting address.
//! excluded [pocl as-is|default] PoCL crashes on, or miscompiles, these addresses in initialisers
//! kept message cursor
//! launch next
//! launch next
constant int primes[4] = {2, 3, 5, 7};
constant int *global cursor = &primes[1];
constant char *global message = "hello";

kernel void next(global long *out) {
    out[0] = *cursor++;
    out[1] = *message++;
    out[2] = cursor - primes;
}
