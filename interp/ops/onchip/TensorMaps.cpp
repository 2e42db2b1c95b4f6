// Tensor maps that a program makes in its global scratch memory. Nothing else can use that memory.
#include "interp/ops/Handler.h"
#include "interp/ops/onchip/Operands.h"
#include "interp/plan/Opcode.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// The size and the alignment of a CUtensorMap.
constexpr int64_t mapBytes = 128;

/// Scratch memory lies far below every buffer, with a window for each instruction that allocates.
constexpr int64_t scratchBase = -(int64_t{1} << 62);
constexpr int windowBits = 36;

/// The size of the scratch memory in whose window `address` lies, and the offset into it.
std::optional<std::pair<int64_t, int64_t>> findScratch(const Plan &plan, int64_t address) {
  uint64_t distance = static_cast<uint64_t>(address) - static_cast<uint64_t>(scratchBase);
  uint64_t label = distance >> windowBits;
  if (label >= plan.code.size() || plan.code[label].opcode != Opcode::Scratch)
    return std::nullopt;
  return std::pair(plan.code[label].get<Extent>().shape[0], zeroExtend(distance, windowBits));
}

Status scratch(Frame &frame, const Instruction &instruction) {
  int64_t label = frame.machine.executable.labelOf(instruction);
  frame.setResult(instruction, Tile::scalar(Scalar::I64, scratchBase + (label << windowBits)));
  return {};
}

Status write(Frame &frame, const Instruction &instruction) {
  const Tile &pointer = frame.withValues(instruction.operands[0]);
  TILECHECK_TRY(frame.observeWhole(instruction, pointer, "its address"));
  auto place = findScratch(frame.machine.plan, pointer.integer(0));
  if (!place)
    return frame.fail(Failure::Kind::Inconclusive, instruction,
                      "is not supported outside global scratch memory");
  auto [size, offset] = *place;
  if (offset % mapBytes != 0 || offset + mapBytes > size)
    return frame.fail(Failure::Kind::Undefined, instruction,
                      concat("is misaligned or out of bounds: it writes ", mapBytes,
                             " bytes at byte ", offset, " of ", size));
  TensorMap map{{}, &instruction.get<MapFormat>()};
  for (Register part : llvm::drop_begin(instruction.operands))
    map.parts.push_back(frame.withValues(part));
  map.parts.front().addTaints(frame.controlTaints());
  frame.onChip().tensorMaps[pointer.integer(0)] = std::move(map);
  if (Taints taints = choiceTaints(pointer))
    frame.onChip().taintContents(taints);
  return {};
}

Status fence(Frame &frame, const Instruction &instruction) {
  std::map<int64_t, TensorMap> &maps = frame.onChip().tensorMaps;
  if (auto map = maps.find(frame.withValues(instruction.operands[0]).integer(0)); map != maps.end())
    map->second.isFenced = true;
  return {};
}

/// What is wrong with `map` for the copy that `read` belongs to. Empty if nothing is.
std::string misfitOf(const TensorMap &map, const Instruction &read) {
  const MapFormat &made = *map.format;
  const MapFormat &needed = read.get<MapFormat>();
  auto boxOf = [](const MapFormat &format) {
    std::string text;
    for (int64_t size : llvm::reverse(format.box))
      text += concat(text.empty() ? "" : " x ", size);
    return text;
  };
  if (map.parts.size() != read.results.size() || made.elementBytes != needed.elementBytes)
    return "that was made for another rank or element size";
  if (!(made.types & needed.types))
    return concat("whose element type, number ", std::countr_zero(made.types),
                  ", is not that of its descriptor");
  if (needed.swizzle >= 0 && made.swizzle != needed.swizzle)
    return concat("with a swizzle of ", made.swizzle, " bytes, but its buffer has one of ",
                  needed.swizzle);
  if (!needed.box.empty() && made.box != needed.box)
    return concat("with a box of ", boxOf(made), ", but its buffer needs ", boxOf(needed));
  return map.isFenced ? "" : "with no ttng.tensormap_fenceproxy_acquire since it was written";
}

/// A descriptor that stands for a map has its address as the base, and 0 as the last stride.
Status read(Frame &frame, const Instruction &instruction) {
  const Tile &pointer = frame.withValues(instruction.operands.front());
  TILECHECK_TRY(frame.observeWhole(instruction, pointer, "its descriptor"));
  if (frame.withValues(instruction.operands.end()[-2]).integer(0) != 0) {
    for (auto [index, part] : llvm::enumerate(instruction.operands))
      frame.setResult(instruction, frame[part], index);
    return {};
  }
  if (!findScratch(frame.machine.plan, pointer.integer(0)))
    return frame.fail(Failure::Kind::Inconclusive, instruction,
                      "is not supported for a tensor map that the host made as raw bytes");
  auto map = frame.onChip().tensorMaps.find(pointer.integer(0));
  if (map == frame.onChip().tensorMaps.end())
    return frame.fail(Failure::Kind::Undefined, instruction,
                      "uses a tensor map that nothing has written");
  if (std::string misfit = misfitOf(map->second, instruction); !misfit.empty())
    return frame.fail(Failure::Kind::Undefined, instruction, "uses a tensor map " + misfit);
  for (auto [index, part] : llvm::enumerate(map->second.parts))
    frame.setResult(instruction, part, index);
  frame[instruction.results.front()].addTaints(choiceTaints(pointer));
  return {};
}

} // namespace

Handler tensorMapHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Scratch: return scratch;
  case Opcode::WriteTensorMap: return write;
  case Opcode::FenceTensorMap: return fence;
  case Opcode::ReadTensorMap: return read;
  default: return nullptr;
  }
}

} // namespace tilecheck
