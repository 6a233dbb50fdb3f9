// `__attribute__((constructor))`, with priorities.
//! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
//! excluded [spirv] llvm-spirv drops constructor lists
//! launch show
global long digits = 1;

__attribute__((constructor(300))) void later(void) { digits = 10 * digits + 3; }
__attribute__((constructor(200))) void sooner(void) { digits = 10 * digits + 2; }

kernel void show(global long *out) { out[0] = digits; }
