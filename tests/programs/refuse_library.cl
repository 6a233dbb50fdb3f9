// A module with no kernel: its exported function has callers that cannot be seen.
//! kept count
//! refused 'count'.*link
//! launch none -> 0
global int count = 1;

int next(void) { return count++; }
