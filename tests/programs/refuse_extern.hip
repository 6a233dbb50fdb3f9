// A global defined in a module that has not been linked in yet.
//! excluded [llc spirv] the back end writes a hidden import as a definition
//! kept elsewhere
//! refused [all|pack|target|opt|further|runtime|layer-py|layer-c] 'elsewhere'.*link
//! refused [llvmpipe|radeonsi|amd] 'elsewhere'
//! excluded [pocl] no driver can run a module that is not linked
//! launch use -> 0
//! flags -fgpu-rdc
extern __device__ int elsewhere;
__device__ int here = 1;

KERNEL use(long *out) { out[0] = elsewhere + here++; }
