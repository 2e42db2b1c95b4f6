// Appends registers and instructions to a plan.
#pragma once

#include "interp/plan/Plan.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace tilecheck::lower {

using Registers = llvm::SmallVector<Register, 4>;
using RegisterList = llvm::ArrayRef<Register>;

inline TileType numbers(Scalar element, Shape shape = {}) {
  return {.element = element, .shape = std::move(shape)};
}

class Builder {
public:
  Plan plan;
  /// The site of the instructions to come.
  uint32_t site = 0;

  Register newRegister(TileType type);
  /// A copy, since new registers move the list.
  TileType typeOf(Register value) const { return plan.registers[value]; }
  Shape shapeOf(Register value) const { return plan.registers[value].shape; }

  Label nextLabel() const { return static_cast<Label>(plan.code.size()); }
  Label emit(Opcode opcode, RegisterList operands, RegisterList results, Attribute attribute = {});
  /// For labels that are known only later.
  template <typename T>
  T &attributeAt(Label label) {
    return std::get<T>(plan.code[label].attribute);
  }

  /// An instruction with one new result.
  Register compute(Opcode opcode, RegisterList operands, TileType type, Attribute attribute = {});
  Register constant(TileType type, uint64_t bits);
  /// The result has the type of `lhs`, and `rhs` may be a scalar.
  Register binary(Opcode opcode, Register lhs, Register rhs);
  Register compare(IntPredicate predicate, Register lhs, Register rhs);
  /// A scalar constant of the element type of `value`.
  Register constantLike(Register value, uint64_t bits);

  // These give `value` itself where there is nothing to do.
  Register resize(Register value, Scalar type, bool isSigned = true);
  Register broadcast(Register value, const Shape &shape);
  Register reshape(Register value, const Shape &shape);
  /// Dimension i of the result is dimension `order[i]` of `value`.
  Register transpose(Register value, std::vector<unsigned> order);
  /// Pointers as the integers that memory and assembly hold.
  Register toNumbers(Register value);
  Register fromNumbers(Register value, const TileType &type);

  void require(Register condition, std::string message);
  void move(RegisterList sources, RegisterList destinations);
};

/// An `if`, a loop or a region of several blocks, whose code starts where this object is made.
class Construct {
public:
  explicit Construct(Builder &builder) : builder(builder), begin(builder.nextLabel()) {}

  /// A branch that goes straight on if `condition` holds, and else to where it is landed.
  Label skipUnless(Register condition);
  void land(Label branch);
  /// Jumps back to the start.
  void repeat();
  llvm::ArrayRef<Label> branchLabels() const { return branches; }
  /// Ends the construct.
  void merge(RegisterList results);

private:
  Builder &builder;
  Label begin;
  llvm::SmallVector<Label> branches;
};

} // namespace tilecheck::lower
