// Clang reaches a managed variable through a pointer that only HIP's runtime would fill in.
//! excluded [as-is] nothing fills in the pointer
//! launch take
//! write pool+8 = i64 50
//! launch take
//! read pool
#ifdef __HIP__
#define __managed__ __attribute__((managed))
#else
#define __managed__
#endif
__managed__ long pool[4] = {1, 2, 3, 4};

KERNEL take(long *out) { out[0] = pool[2]++ + pool[1]; }
