// Ops without operands: constants, ranges, and what the launch tells.
#include "interp/engine/Frame.h"
#include "interp/ops/Handler.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Affine.h"

namespace tilecheck {
namespace {

Status constant(Frame &frame, const Instruction &instruction) {
  const TileType &type = frame.resultType(instruction);
  const std::vector<uint64_t> &lanes = instruction.get<ConstantBits>().lanes;
  Tile tile = lanes.size() == 1 ? Tile::row(type.element, 1)
                                : Tile::uninitialized(type.element, type.shape);
  for (size_t lane = 0; lane < lanes.size(); ++lane)
    tile.setBits(lane, lanes[lane]);
  frame.setResult(instruction, std::move(tile));
  return {};
}

Status poison(Frame &frame, const Instruction &instruction) {
  Tile tile = Tile::scalar(frame.resultType(instruction).element, 0);
  tile.addTaints(taint::poison);
  tile.poisonSite = instruction.site;
  frame.setResult(instruction, std::move(tile));
  return {};
}

Status unspecified(Frame &frame, const Instruction &instruction) {
  Tile tile = Tile::scalar(frame.resultType(instruction).element, 0);
  tile.addTaints(taint::open);
  frame.setResult(instruction, std::move(tile));
  return {};
}

Status iota(Frame &frame, const Instruction &instruction) {
  const TileType &type = frame.resultType(instruction);
  int64_t start = instruction.get<Start>().value;
  if (!Affine{start, {1}}.assignTo(frame[instruction.results[0]], type.element, type.shape))
    return frame.fail(Failure::Kind::Undefined, instruction, "counts past the end of its type");
  return {};
}

Status gridQuery(Frame &frame, const Instruction &instruction) {
  const Grid &grid = frame.machine.launch.grid;
  Grid answer = instruction.opcode == Opcode::ProgramId ? programId(frame.program, grid) : grid;
  frame.setResult(instruction, Tile::scalar(Scalar::I32, answer[instruction.get<Axis>().index]));
  return {};
}

Status pixelBox(Frame &frame, const Instruction &instruction) {
  const std::optional<Im2col> &box =
      frame.machine.launch.arguments[instruction.get<Axis>().index].im2col;
  if (!box || box->elementStrides.front() != 1 || box->elementStrides.back() != 1)
    return frame.fail(Failure::Kind::Inconclusive, instruction,
                      "takes an im2col descriptor that has no box, or skips images or channels");
  size_t result = 0;
  for (size_t d = 0; d < box->lowerCorner.size(); ++d)
    for (int64_t field : {box->lowerCorner[d], box->upperCorner[d], box->elementStrides[d + 1]})
      frame.setResult(instruction, Tile::scalar(Scalar::I64, field), result++);
  return {};
}

} // namespace

Handler sourceHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Constant: return constant;
  case Opcode::Poison: return poison;
  case Opcode::Unspecified: return unspecified;
  case Opcode::Iota: return iota;
  case Opcode::ProgramId:
  case Opcode::NumPrograms: return gridQuery;
  case Opcode::PixelBox: return pixelBox;
  default: return nullptr;
  }
}

} // namespace tilecheck
