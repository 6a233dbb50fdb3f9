#include "launch.h"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <list>

#include "wave.h"

namespace {

// Few waves run at once, to stay in the host's cache. If none ends for long, they may be waiting
// for a block that has not started, so more are let in, up to what the chip holds.
constexpr size_t USUAL_WAVES = 32, USUAL_BLOCKS = 3, MOST_WAVES = 3072;
constexpr u64 PATIENCE = 1 << 20;

Instruction decode(const u32 *code) {
    u32 encoding = bits(code[0], 31, 26);
    if (bits(code[0], 31, 30) == 0b10) return decode_scalar(code);
    if (!bit(code[0], 31) || encoding == 0b110101 || encoding == 0b110010 || encoding == 0b110011)
        return decode_vector(code);
    return decode_access(code);
}

// Decodes each instruction when a wave first reaches it.
class Program {
public:
    Program(Memory &memory, u64 entry) : memory(memory), entry(entry) {}

    const u32 *code(u64 pc) { return reinterpret_cast<u32 *>(memory.at(pc, 12)); }

    const Instruction &at(u64 pc) {
        u64 index = (pc - entry) / 4;
        if (index < by_word.size() && by_word[index]) [[likely]] return *by_word[index];
        if (pc < entry) throw Fault{"a jump out of the kernel"};
        Instruction &instruction = decoded.emplace_back(decode(code(pc)));
        if (!instruction.action) throw Fault{"unknown instruction"};
        by_word.resize(std::max(by_word.size(), index + 1));
        return *(by_word[index] = &instruction);
    }

private:
    Memory &memory;
    u64 entry;
    std::deque<Instruction> decoded;
    std::vector<Instruction *> by_word;
};

struct Block;

struct Task {
    Wave wave;
    Block *block;
    u64 executed;
};

struct Block {
    u32 id[3];
    std::vector<u8> shared;
    std::vector<Task> tasks;
    u32 alive, at_barrier;
};

class Scheduler {
public:
    Scheduler(Memory &memory, const Launch &launch)
        : memory(memory), launch(launch), program(memory, launch.entry) {}

    Counts run() {
        u64 total = u64(launch.blocks[0]) * launch.blocks[1] * launch.blocks[2];
        for (u64 started = 0; started < total || !ready.empty();) {
            bool is_stalled = counts.instructions - last_end > PATIENCE;
            bool has_room = waves < USUAL_WAVES || running.size() < USUAL_BLOCKS;
            bool needs_help = is_stalled && counts.instructions - last_start > PATIENCE / 16;
            if (started < total && (has_room || (needs_help && waves < MOST_WAVES))) {
                start_block(started++);
                continue;
            }
            // In a stall one wave gets half the time, so that an endless one reaches the limit.
            size_t chosen = is_stalled && random() % 2 ? 0 : random() % ready.size();
            Task &task = *ready[chosen];
            take_turn(task, 1 + random() % (random() % 4 ? 16 : 512));
            if (task.wave.state == Wave::RUNNING) continue;
            ready[chosen] = ready.back();
            ready.pop_back();
            park(task);
        }
        return counts;
    }

private:
    Memory &memory;
    const Launch &launch;
    Program program;
    Counts counts;
    std::list<Block> running, spare;
    std::vector<Task *> ready;
    size_t waves = 0;
    u64 last_end = 0, last_start = 0;
    u64 limit = setting("AMD_CARD_LIMIT", 200'000'000);
    u64 random_state = setting("AMD_CARD_SEED", 0);

    u32 random() {
        random_state = random_state * 6364136223846793005 + 1442695040888963407;
        return random_state >> 33;
    }

    void start_block(u64 number) {
        if (spare.empty()) spare.emplace_back();
        running.splice(running.end(), spare, spare.begin());
        Block &block = running.back();
        u32 shape[3];
        for (int axis = 0; axis < 3; axis++) {
            block.id[axis] = number % launch.blocks[axis];
            number /= launch.blocks[axis];
            bool is_last = block.id[axis] + 1 == launch.blocks[axis];
            shape[axis] = (is_last ? launch.threads_in_last : launch.threads)[axis];
        }
        u32 threads = shape[0] * shape[1] * shape[2];
        if (!threads || threads > 1024) throw Fault{text("a block of %u threads", threads)};
        block.shared.resize(launch.shared_bytes);
        fill_with_junk(block.shared.data(), block.shared.size());
        block.alive = (threads + launch.lanes - 1) / launch.lanes;
        block.at_barrier = 0;
        block.tasks.resize(block.alive);
        for (u32 i = 0; i < block.alive; i++) {
            start_wave(block, i, shape);
            ready.push_back(&block.tasks[i]);
        }
        waves += block.alive;
        last_start = counts.instructions;
    }

    void start_wave(Block &block, u32 number, const u32 *shape) {
        Task &task = block.tasks[number];
        task.block = &block;
        task.executed = 0;
        Wave &wave = task.wave;
        wave.state = Wave::RUNNING;
        wave.lanes = launch.lanes;
        wave.pc = launch.entry;
        wave.scc = false;
        wave.float_mode = launch.float_mode;
        wave.shared = block.shared;
        wave.memory = &memory;
        wave.counts = &counts;
        wave.v.resize(launch.vector_registers);
        wave.private_memory.resize(size_t(launch.private_bytes) * launch.lanes);
        fill_with_junk(wave.s, sizeof wave.s);
        fill_with_junk(wave.v.data(), wave.v.size() * sizeof(VectorRegister));
        fill_with_junk(wave.private_memory.data(), wave.private_memory.size());

        u32 *next = std::ranges::copy(launch.user_data, wave.s).out;
        for (int axis = 0; axis < 3; axis++)
            if (launch.wants_block_id[axis]) *next++ = block.id[axis];
        if (launch.wants_wave_id) *next = block.tasks.size() | number << 6 | number << 20;

        u32 first = number * launch.lanes;
        u32 count = std::min<u32>(launch.lanes, shape[0] * shape[1] * shape[2] - first);
        wave.set(EXEC, ~u64{0} >> (64 - count), true);
        u32 x = first % shape[0], y = first / shape[0] % shape[1], z = first / shape[0] / shape[1];
        for (u32 lane = 0; lane < count; lane++) {
            wave.v[0].lane[lane] = x | y << 10 | z << 20;
            if (++x == shape[0]) x = 0, y++;
            if (y == shape[1]) y = 0, z++;
        }
    }

    void take_turn(Task &task, u32 length) {
        Wave &wave = task.wave;
        u64 pc = wave.pc;
        u32 done = 0;
        try {
            for (; done < length && wave.state == Wave::RUNNING; done++) {
                pc = wave.pc;
                const Instruction &instruction = program.at(pc);
                wave.pc += instruction.words * 4;
                instruction.action(wave);
            }
            counts.instructions += done;
            if ((task.executed += done) > limit)
                throw Fault{text("a wave has not ended after %lu instructions", limit)};
        } catch (const Fault &fault) {
            const u32 *id = task.block->id;
            throw Fault{fault.message + text(", in `%s` at +%#lx, block (%u, %u, %u)",
                                             disassemble(program.code(pc), wave.lanes).c_str(),
                                             pc - launch.entry, id[0], id[1], id[2])};
        }
    }

    // A barrier opens when every wave of the block has reached one or has ended.
    void park(Task &task) {
        Block &block = *task.block;
        if (task.wave.state == Wave::AT_BARRIER) {
            block.at_barrier++;
        } else {
            block.alive--;
            waves--;
            last_end = counts.instructions;
        }
        if (block.at_barrier < block.alive) return;
        block.at_barrier = 0;
        for (Task &other : block.tasks)
            if (other.wave.state == Wave::AT_BARRIER) {
                other.wave.state = Wave::RUNNING;
                ready.push_back(&other);
            }
        if (!block.alive) {
            auto place = std::ranges::find(running, &block, [](Block &each) { return &each; });
            spare.splice(spare.begin(), running, place);
        }
    }
};

void log(const Launch &launch, const Counts &counts) {
    const char *path = getenv("AMD_CARD_LOG");
    if (!path) return;
    FILE *file = fopen(path, "ae");
    if (!file) throw Fault{text("cannot write to %s", path)};
    auto product = [](const u32 *sizes) { return u64(sizes[0]) * sizes[1] * sizes[2]; };
    fprintf(file,
            R"({"blocks": %lu, "threads": %lu, "lanes": %d, )"
            R"("instructions": %lu, "waits": %lu, "atomics": %lu})" "\n",
            product(launch.blocks), product(launch.threads), launch.lanes, counts.instructions,
            counts.waits, counts.atomics);
    fclose(file);
}

}  // namespace

void run_launch(Memory &memory, const Launch &launch) {
    Counts counts = Scheduler(memory, launch).run();
    memory.end_launch();
    log(launch, counts);
}
