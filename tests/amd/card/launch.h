// Starts a launch's blocks, and lets their waves take turns.
#pragma once

#include <vector>

#include "memory.h"

struct Launch {
    u64 entry;
    int lanes;
    u32 blocks[3], threads[3], threads_in_last[3];
    u32 vector_registers, float_mode, shared_bytes;
    u32 private_bytes;  // for each thread
    // What a wave's first scalar registers hold, in this order.
    std::vector<u32> user_data;
    bool wants_block_id[3], wants_wave_id;
};

void run_launch(Memory &memory, const Launch &launch);
