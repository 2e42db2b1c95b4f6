// What the dotted name of a per-lane instruction says: its operation and its operands' types.
#pragma once

#include "emulator/ptx/lanes/Operation.h"

#include <string_view>
#include <vector>

namespace tilecheck::emulator::ptx {

/// A type as instructions spell it. `.f16x2` has two elements.
struct PackedType {
  Type element;
  unsigned count = 1;

  unsigned width() const { return element.width() * count; }
};

/// `name` has no leading dot.
std::optional<PackedType> findType(std::string_view name);

struct Form {
  /// All but the operands.
  Operation operation;
  PackedType result;
  std::vector<PackedType> sources;
  /// For `setp` and `set`: how the comparison joins the last source, a predicate.
  std::optional<Opcode> join;
};

/// Empty for an instruction that is not per-lane, and for an unknown name, modifier or type.
std::optional<Form> findForm(std::string_view name);

} // namespace tilecheck::emulator::ptx
