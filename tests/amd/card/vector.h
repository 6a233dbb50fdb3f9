// One operation of the vector unit with its operands, whichever encoding it came from.
#pragma once

#include <optional>

#include "lanes.h"
#include "operations.h"

// An operand that no encoding has: each lane's own number.
constexpr u32 LANE_NUMBER = 512;

struct Source {
    u32 operand = NO_REGISTER;
    bool high = false, absolute = false, negated = false;
    Scalar scalar = {};
};

struct VectorStep {
    Operation operation;
    Source sources[3] = {};
    std::optional<Neighbours> neighbours = {};
    u32 target = 0;  // a vector register, or a scalar one for a comparison
    u32 carry_target = VCC;
    bool high = false, clamps = false;
    float scale = 1;

    // Returns the lanes that the results are for.
    u64 compute(Wave &wave, Values &results) const;
    void write(Wave &wave, const Values &results, u64 lanes) const;
};
