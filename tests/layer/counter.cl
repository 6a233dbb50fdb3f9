global long counter = 40;
global long steps[3] = {1, 2, 3};
#ifndef NO_POINTERS
global long *global chosen = &steps[1];
#else
#define chosen (&steps[1])
#endif

long advance(long times) { return counter += times * *chosen; }

kernel void bump(global long *out, int times) { *out = advance(times); }
kernel void peek(global long *out, int unused) { *out = counter; }
kernel void plain(global long *out, int value) { *out = value; }
