// The ops, blocks and values of the IR that a plan was made from, with every call inlined.
#pragma once

#include "interp/plan/Plan.h"

namespace tilecheck {

/// Its parts refer to each other by index. Op 0 is the kernel.
struct Outline {
  struct Value {
    /// `x_3` for `%x_3`, and `9#1` for the second result of `%9`.
    std::string spelling;
    /// For an argument: the name in its location.
    std::string name;
    /// A block pointer or a descriptor has several.
    std::vector<Register> parts;
    /// What a pointer, a block pointer or a descriptor leads to.
    std::optional<Scalar> pointee;
    /// The block of a block pointer or a descriptor.
    Shape window;
    bool isOnChip = false;
    /// For a result.
    std::optional<uint32_t> op;
  };

  struct Op {
    uint32_t site = 0;
    uint32_t block = 0;
    /// Its instructions, with those of its blocks.
    Label begin = 0;
    Label end = 0;
    /// The names that its location is wrapped in, innermost first.
    std::vector<std::string> names;
    std::vector<uint32_t> operands;
    std::vector<uint32_t> results;
    /// Those of a call are the callee's.
    std::vector<uint32_t> blocks;
    /// Whether it lies in a function of Triton's own, such as `tl.sum`.
    bool isInLibrary = false;
  };

  struct Block {
    uint32_t owner = 0;
    /// Whether it begins its region.
    bool isEntry = true;
    Label begin = 0;
    std::vector<uint32_t> arguments;
    std::vector<uint32_t> ops;
    /// The operands of its terminator.
    std::vector<uint32_t> yields;
  };

  std::vector<Value> values;
  std::vector<Op> ops;
  std::vector<Block> blocks;
};

} // namespace tilecheck
