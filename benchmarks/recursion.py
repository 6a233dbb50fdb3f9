"""Instructions that the simulated card executes for recursion, and for `malloc` and `free`.

Run it as `ci/on amd python -m benchmarks.recursion`.
"""

import json
import os
import random
import tempfile

import numpy
import pyopencl as cl

from benchmarks.timing import print_rows
from globargs.pipeline import report
from globargs.runtime import Program
from tests.support import drivers, tools

NODES, THREADS = 1000, 64
LIVE = (0, 100, 10_000, 100_000)
SIZES = (16, 64, 1000, 20_000)

TREE = """
struct Node { int key, value, left, right; };
#define WALK(name) KERNEL name(int *out, const Node *nodes)
"""
# Each is `recursive`, and `by_hand` with a stack in an array.
WALKS = {
    "Sum of a whole tree": """
__device__ int sum(const Node *nodes, int at) {
    if (at < 0) return 0;
    return nodes[at].value + sum(nodes, nodes[at].left) + sum(nodes, nodes[at].right);
}
WALK(recursive) { out[get_global_id(0)] = sum(nodes, get_global_id(0) / 64); }
WALK(by_hand) {
    int stack[64], top = 0, total = 0;
    for (stack[top++] = get_global_id(0) / 64; top;) {
        int at = stack[--top];
        if (at < 0) continue;
        total += nodes[at].value;
        stack[top++] = nodes[at].right;
        stack[top++] = nodes[at].left;
    }
    out[get_global_id(0)] = total;
}""",
    "Range search, another for each thread": """
__device__ int search(const Node *nodes, int at, int low, int high) {
    Node node = nodes[at];
    int total = low <= node.key && node.key <= high ? node.value : 0;
    if (node.left >= 0 && low < node.key) total += search(nodes, node.left, low, high);
    if (node.right >= 0 && high > node.key) total += search(nodes, node.right, low, high);
    return total;
}
WALK(recursive) {
    int low = get_global_id(0) * 13;
    out[get_global_id(0)] = search(nodes, 0, low, low + 150);
}
WALK(by_hand) {
    int stack[64], top = 0, total = 0, low = get_global_id(0) * 13, high = low + 150;
    for (stack[top++] = 0; top;) {
        Node node = nodes[stack[--top]];
        total += low <= node.key && node.key <= high ? node.value : 0;
        if (node.right >= 0 && high > node.key) stack[top++] = node.right;
        if (node.left >= 0 && low < node.key) stack[top++] = node.left;
    }
    out[get_global_id(0)] = total;
}""",
    "Range search that tests for null first": """
__device__ int count(const Node *nodes, int at, int low, int high) {
    if (at < 0) return 0;
    Node node = nodes[at];
    int total = low <= node.key && node.key <= high;
    if (low < node.key) total += count(nodes, node.left, low, high);
    if (high > node.key) total += count(nodes, node.right, low, high);
    return total;
}
WALK(recursive) {
    int low = get_global_id(0) * 13;
    out[get_global_id(0)] = count(nodes, 0, low, low + 150);
}
WALK(by_hand) {
    int stack[64], top = 0, total = 0, low = get_global_id(0) * 13, high = low + 150;
    for (stack[top++] = 0; top;) {
        int at = stack[--top];
        if (at < 0) continue;
        Node node = nodes[at];
        total += low <= node.key && node.key <= high;
        if (high > node.key) stack[top++] = node.right;
        if (low < node.key) stack[top++] = node.left;
    }
    out[get_global_id(0)] = total;
}""",
    "Range search that writes, in the order of the keys": """
__device__ void list(const Node *nodes, int at, int low, int high, int *out) {
    Node node = nodes[at];
    if (node.left >= 0 && low < node.key) list(nodes, node.left, low, high, out);
    if (low <= node.key && node.key <= high) *out = *out * 3u + node.value;
    if (node.right >= 0 && high > node.key) list(nodes, node.right, low, high, out);
}
WALK(recursive) {
    int low = get_global_id(0) * 13;
    list(nodes, 0, low, low + 150, out + get_global_id(0));
}
WALK(by_hand) {
    int stack[64], top = 0, at = 0, low = get_global_id(0) * 13, high = low + 150;
    out += get_global_id(0);
    while (at >= 0 || top) {
        if (at >= 0) {
            stack[top++] = at;
            at = low < nodes[at].key ? nodes[at].left : -1;
        } else {
            Node node = nodes[stack[--top]];
            if (low <= node.key && node.key <= high) *out = *out * 3u + node.value;
            at = high > node.key ? node.right : -1;
        }
    }
}""",
    "Search that writes, parents first": """
__device__ void list(const Node *nodes, int at, int low, int high, int *out) {
    Node node = nodes[at];
    if (low <= node.key && node.key <= high) *out = *out * 3u + node.value;
    if (node.left >= 0 && low < node.key) list(nodes, node.left, low, high, out);
    if (node.right >= 0 && high > node.key) list(nodes, node.right, low, high, out);
}
WALK(recursive) {
    int low = get_global_id(0) * 13;
    list(nodes, 0, low, low + 150, out + get_global_id(0));
}
WALK(by_hand) {
    int stack[64], top = 0, low = get_global_id(0) * 13, high = low + 150;
    out += get_global_id(0);
    for (stack[top++] = 0; top;) {
        Node node = nodes[stack[--top]];
        if (low <= node.key && node.key <= high) *out = *out * 3u + node.value;
        if (node.right >= 0 && high > node.key) stack[top++] = node.right;
        if (node.left >= 0 && low < node.key) stack[top++] = node.left;
    }
}""",
    "Fold, with work after both calls": """
__device__ unsigned fold(const Node *nodes, int at, int low) {
    Node node = nodes[at];
    unsigned left = node.left >= 0 && low < node.key ? fold(nodes, node.left, low) : 1;
    unsigned right = node.right >= 0 && low + 150 > node.key ? fold(nodes, node.right, low) : 2;
    return (left * 31 ^ right) + node.value;
}
WALK(recursive) { out[get_global_id(0)] = fold(nodes, 0, get_global_id(0) * 13); }
WALK(by_hand) {
    struct { int at, step; unsigned left; } stack[64];
    int top = 0, at = 0, step = 0, low = get_global_id(0) * 13;
    unsigned left = 0, result = 0;
    while (true) {
        Node node = nodes[at];
        if (step == 0) {
            if (node.left >= 0 && low < node.key) {
                stack[top++] = {at, 1, 0}, at = node.left;
                continue;
            }
            result = 1, step = 1;
        }
        if (step == 1) {
            left = result;
            if (node.right >= 0 && low + 150 > node.key) {
                stack[top++] = {at, 2, left}, at = node.right, step = 0;
                continue;
            }
            result = 2;
        }
        result = (left * 31 ^ result) + node.value;
        if (!top--) break;
        at = stack[top].at, step = stack[top].step, left = stack[top].left;
    }
    out[get_global_id(0)] = result;
}""",
}
HEAP = """
extern "C" __device__ void *malloc(size_t);
extern "C" __device__ void free(void *);
KERNEL keep(int *out, int size) {
    void *volatile block = malloc(size);
    if (!block) *out = 1;
}
KERNEL pair(int *out, int size) {
    void *volatile block = malloc(size);
    if (!block) *out = 1;
    free(block);
}"""


def search_tree():
    """Of keys in a seeded order: rows of key, value, left and right."""
    keys = random.Random(0).sample(range(NODES), NODES)
    nodes = [[key, key * 7 % 101, -1, -1] for key in keys]
    for new, key in enumerate(keys[1:], 1):
        at = 0
        while (child := nodes[at][side := 2 + (key > nodes[at][0])]) >= 0:
            at = child
        nodes[at][side] = new
    return numpy.array(nodes, numpy.int32)


class Card:
    def __init__(self, log):
        self._log = log
        self.context = cl.Context([drivers.device("amd")])
        self.queue = cl.CommandQueue(self.context)

    def buffer(self, array):
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    def launch(self, kernel, threads, argument, group=None):
        """The instructions that it executed, and what it wrote."""
        out = self.buffer(found := numpy.zeros(THREADS, numpy.int32))
        kernel(self.queue, (threads,), (group or threads,), out, argument)
        self.queue.finish()
        count = json.loads(self._log.readlines()[-1])["instructions"]
        cl.enqueue_copy(self.queue, found, out)
        return count, found.tolist()


def walks(card):
    nodes = card.buffer(search_tree())
    for name, source in WALKS.items():
        program = Program(card.context, tools.compile_hip(TREE + source, llvm=22)).build()
        ours, ours_found = card.launch(program.recursive, THREADS, nodes)
        peer, peer_found = card.launch(program.by_hand, THREADS, nodes)
        assert ours_found == peer_found, name
        yield f"{name}: {ours} instructions, against {peer} by hand", ours / peer, 1.5


def heap(card):
    program = Program(card.context, tools.compile_hip(HEAP, llvm=22), heap_size="8M").build()
    for size in SIZES:
        counts = []
        for live in LIVE:
            if live * size > 7_000_000:
                counts.append("does not fit")
                continue
            program.reset(card.queue)
            if live:
                assert not any(card.launch(program.keep, live, numpy.int32(size), 100)[1])
            count, failed = card.launch(program.pair, 1, numpy.int32(size))
            assert not any(failed)
            counts.append(str(count))
        yield f"{size} bytes", *counts


def main():
    with tempfile.NamedTemporaryFile("r") as log:
        os.environ["AMD_CARD_LOG"] = log.name
        card = Card(log)
        print_rows(list(walks(card)))
        print("\nInstructions for one malloc and free, by the number of live blocks of that size")
        print(report.table(("Block", *map(str, LIVE)), list(heap(card))))


if __name__ == "__main__":
    main()
