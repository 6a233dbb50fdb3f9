// The command processor, which reads the driver's streams of PM4 packets.
#pragma once

#include <vector>

#include "memory.h"

struct Stream {
    u64 address;
    u32 words;
};

// Runs one submission. No register keeps its value from the one before.
void run_streams(Memory &memory, const std::vector<Stream> &streams);
