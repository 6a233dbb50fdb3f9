// llvm-spirv gives a member of no elements one, or refuses it.
//! excluded [llvm15] with typed pointers the array's type outlives it, and SPIR-V cannot write it
//! excluded [spirv] SPIR-V has no array of length 0
//! kept headers
//! launch show(0)
//! launch show(1)
struct Header {
    int count;
    short data[0];
};
global struct Header headers[3] = {{1}, {2}, {3}};
constant struct Header fixed[2] = {{10}, {20}};

kernel void show(global long *out, int i) {
    struct Header own[2];
    own[i].count = 9;
    out[0] = headers[i + 1].count++;
    out[1] = fixed[i].count + own[i].count;
    out[2] = (global char *)headers[i].data - (global char *)headers;
}
