/* Takes the place of the header that chipStar puts ahead of every source. That one has
 * __managed__ mean __device__, so that the host would use a copy of its own. */

#pragma clang system_header
#include "globargs_library.h"

#ifdef __HIP__
#undef __managed__
#define __managed__ __attribute__((managed))
#endif
