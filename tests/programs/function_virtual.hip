// Virtual calls: multiple inheritance, pure virtual slots, and a pointer to a member.
//! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
//! excluded [spirv] llvm-spirv cannot translate a vtable
//! excluded [llvm15] clang 15 puts vtables in private space
//! flags [oracle] -fno-rtti -fno-exceptions -fno-sanitize=vptr -lstdc++
//! launch run(0)
//! launch run(1)
__device__ int measured;

struct Shape {
    int side = 3;
    __device__ virtual int area(int scale) const = 0;
    __device__ virtual int twice(int scale) const { return 2 * area(scale); }
    __device__ virtual ~Shape() { measured += 100; }
};
struct Tagged {
    long tag = 7;
    __device__ virtual long label() const { return tag; }
};
struct Square : Shape {
    __device__ int area(int scale) const override { return measured++, side * side * scale; }
};
struct Line : Shape, Tagged {
    __device__ int area(int scale) const override { return side * scale; }
    __device__ long label() const override { return tag + area(10); }
};

NOINLINE __device__ int measure(const Shape &shape) { return shape.twice(5); }
NOINLINE __device__ long read(const Tagged &tagged) { return tagged.label(); }

KERNEL run(long *out, int which) {
    {
        Square square;
        Line line;
        Tagged plain;
        const Shape &shape = which ? (const Shape &)line : square;
        int (Shape::*volatile member)(int) const = &Shape::area;
        out[0] = measure(shape);
        out[1] = read(which ? line : plain);
        out[2] = (shape.*member)(2);
    }
    out[3] = measured;
}
