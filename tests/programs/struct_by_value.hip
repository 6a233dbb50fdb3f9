// A global struct passed and returned by value.
//! launch rotate(4)
//! launch rotate(9)
//! read current
struct Block {
    long words[12];
};
__device__ Block current = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}};
__device__ Block previous;

NOINLINE __device__ Block shifted(Block block, int amount) {
    for (int i = 0; i < 12; i++)
        block.words[i] += amount + previous.words[11 - i];
    return block;
}

KERNEL rotate(long *out, int amount) {
    Block next = shifted(current, amount);
    previous = current;
    current = next;
    for (int i = 0; i < 12; i++)
        out[i] = current.words[i] - previous.words[i];
}
