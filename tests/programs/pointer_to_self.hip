// A variable that holds addresses of itself.
//! refused [llvm default|further] cannot be translated.*--all
//! excluded [spirv] llvm-spirv crashes on a cycle of initialisers
//! kept buffer
//! launch push(7)
//! launch push(8)
//! reset
//! launch push(9)
struct Buffer {
    Buffer *self;
    int *cursor;
    int items[4];
};
__device__ Buffer buffer = {&buffer, &buffer.items[1], {1, 2, 3, 4}};

KERNEL push(long *out, int value) {
    *buffer.self->cursor++ = value;
    for (int i = 0; i < 4; i++)
        out[i] = buffer.items[i];
    out[4] = buffer.self == &buffer;
}
