#include "interp/lower/BodyTiles.h"

#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tilecheck::lower {

class BodyTiles::Emitter {
public:
  Emitter(const BodyTiles &tiles, Builder &builder) : tiles(tiles), builder(builder) {}

  std::optional<Register> laneOf(Register value, size_t lane) {
    constexpr size_t mostDepth = 128;
    std::optional<Instruction> maker = makerOf(value);
    if (!maker)
      return builder.shapeOf(value).empty() ? std::optional(value) : std::nullopt;
    if (auto known = emitted.find({value, lane}); known != emitted.end())
      return known->second;
    llvm::SaveAndRestore nested(depth, depth + 1);
    llvm::SaveAndRestore site(builder.site, maker->site);
    std::optional<Register> made = depth < mostDepth ? emit(*maker, value, lane) : std::nullopt;
    if (made)
      emitted[{value, lane}] = *made;
    return made;
  }

private:
  /// Passes move the constants of a body out of it.
  std::optional<Instruction> makerOf(Register value) const {
    if (auto maker = tiles.makers.find(value); maker != tiles.makers.end())
      return maker->second;
    if (!builder.shapeOf(value).empty())
      for (const Instruction &each : builder.plan.code)
        if (llvm::is_contained({Opcode::Constant, Opcode::Iota}, each.opcode) &&
            each.results[0] == value)
          return each;
    return std::nullopt;
  }

  /// The lane of `source` that a broadcast to `shape` puts at `lane`.
  static size_t sourceOf(const Shape &source, const Shape &shape, size_t lane) {
    size_t found = 0, stride = 1;
    for (size_t d = source.size(); d-- > 0; lane /= shape[d], stride *= source[d])
      found += lane % source[d] * stride;
    return found;
  }

  std::optional<Register> emit(const Instruction &maker, Register value, size_t lane) {
    TileType type = builder.typeOf(value);
    Shape shape = std::exchange(type.shape, {});
    const std::vector<Register> &operands = maker.operands;
    switch (maker.opcode) {
    case Opcode::Constant: {
      const std::vector<uint64_t> &lanes = maker.get<ConstantBits>().lanes;
      return builder.constant(type, lanes[lane % lanes.size()]);
    }
    case Opcode::Iota: return builder.constant(type, maker.get<Start>().value + lane);
    case Opcode::Reshape: return laneOf(operands[0], lane);
    case Opcode::Broadcast:
      return laneOf(operands[0], sourceOf(builder.shapeOf(operands[0]), shape, lane));
    case Opcode::Join: return laneOf(operands[lane % 2], lane / 2);
    case Opcode::Split: return laneOf(operands[0], 2 * lane + (value == maker.results[1]));
    default: break;
    }
    if (!isElementwise(maker.opcode) || maker.results.size() != 1)
      return std::nullopt;
    Registers scalars;
    for (Register operand : operands) {
      std::optional<Register> scalar = laneOf(operand, builder.shapeOf(operand).empty() ? 0 : lane);
      if (!scalar)
        return std::nullopt;
      scalars.push_back(*scalar);
    }
    return builder.compute(maker.opcode, scalars, type, maker.attribute);
  }

  const BodyTiles &tiles;
  Builder &builder;
  llvm::DenseMap<std::pair<Register, size_t>, Register> emitted;
  size_t depth = 0;
};

void BodyTiles::setAside(Builder &builder, Label first) {
  std::vector<Instruction> &code = builder.plan.code;
  for (const Instruction &instruction : llvm::drop_begin(code, first))
    for (Register result : instruction.results)
      makers[result] = instruction;
  code.resize(first);
}

std::optional<Register> BodyTiles::compute(Builder &builder, Register value) const {
  return Emitter(*this, builder).laneOf(value, 0);
}

} // namespace tilecheck::lower
