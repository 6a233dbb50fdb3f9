// A module with no kernel: its exported function has callers that cannot be seen.
//! excluded [pocl as-is|default|further|runtime] the driver takes the module as it is, and there is no kernel to launch
//! kept count
//! refused 'count'.*link
//! launch none -> 0
global int count = 1;

int next(void) { return count++; }
