// The address reaches memory through a helper's parameter, not where the global is named.
//! launch remember
//! launch use
//! launch use
global long values[2] = {6, 7};
global long *global remembered;

__attribute__((noinline)) void keep(global long *place) { remembered = place; }

kernel void remember(global long *out) {
    keep(&values[1]);
    out[0] = values[0];
}

kernel void use(global long *out) { out[0] = *remembered += 100; }
