// Whole structs copied from one global to another.
//! launch rotate(4)
//! launch rotate(9)
//! read current
//! read history
struct Block {
    long words[12];
};
__device__ Block current = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}};
__device__ Block history[2] = {{{-1}}, {{-2, -3}}};

NOINLINE __device__ void copy(Block &to, const Block &from) { to = from; }

KERNEL rotate(long *out, int index) {
    history[index % 2] = current;
    copy(current, history[1 - index % 2]);
    out[0] = current.words[1] += index;
}
