// Mutual recursion and recursion through pointers, with all that has to survive a call.
//! only llvm22 O2 llvm target amd, llvm19 O0 spirv runtime amd, llvm15 O2 llvm runtime llvmpipe
//! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
//! excluded [spirv llvm15|llvm22|llc] the translator or the back end cannot write function pointers
//! translate --spirv-ext=+SPV_INTEL_function_pointers
//! launch walk(5) * 32 by 32
//! read calls
__device__ int calls;

struct Load {
    char tag;
    double weight;
    long parts[3];
};
struct Link {
    long value;
    const Link *outer;
};

__device__ Load odd(Load load, int depth);
NOINLINE __device__ Load even(Load load, int depth) {
    if (!depth) return load;
    load.parts[depth % 3] += depth;
    Load inner = odd(load, depth - 1);
    return {char(load.tag + inner.tag), load.weight + inner.weight, {inner.parts[1], load.parts[2], 9}};
}
NOINLINE __device__ Load odd(Load load, int depth) {
    load.weight *= 2, load.tag++;
    return depth ? even(load, depth - 1) : load;
}

// Each call reads the locals of all its callers, and writes one of its own caller.
NOINLINE __device__ long nest(const Link *outer, long *result, int depth) {
    alignas(32) Link own{depth * 3 + 1, outer};
    long from_callee = (unsigned long)&own % 32, sum = 0;
    if (depth) sum = nest(&own, &from_callee, depth - 1);
    for (const Link *link = &own; link; link = link->outer) sum = sum * 3 % 9973 + link->value;
    *result += sum + from_callee;
    return sum;
}

typedef long (*Step)(long);
__device__ long halve(long), triple(long);
__device__ Step steps[2] = {halve, triple};
__device__ long follow(long n) { return atomicAdd(&calls, 1), n < 4 ? n : steps[n & 1](n); }
__device__ long halve(long n) { return follow(n / 2) * 3 + 1; }
__device__ long triple(long n) { return follow(n - 1) * 5 + n; }

KERNEL walk(long *out, int depth) {
    int id = get_global_id(0);
    Load first{1, 0.5, {id, 2, 3}}, last = even(first, id % depth);
    long written = 0, nested = nest(nullptr, &written, id % 7);
    out[id] = last.tag + long(last.weight * 8) + last.parts[0] + last.parts[1] + first.parts[1];
    out[id] += 1000 * (written + nested) + 100000000 * follow(id * 5);
}
