#include "interp/Reach.h"

#include "interp/engine/Frame.h"
#include "interp/engine/Observer.h"
#include "interp/ops/Targets.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Rearrange.h"

namespace tilecheck {
namespace {

/// A sum or a product of many terms can lose a subnormal one and show it up to this magnitude.
constexpr double smallTotal = 0x1p-80;

bool hasAnyByte(const Hazard &hazard, int64_t address, size_t size) {
  for (size_t byte = 0; byte < size; ++byte)
    if (hazard.has(address + static_cast<int64_t>(byte)))
      return true;
  return false;
}

/// Makes each lane that is in doubt undetermined, which the run then passes on as it does any
/// taint.
class Doubter : public Observer {
public:
  explicit Doubter(const Doubts &doubts) : mayFlush(doubts.mayFlush) {
    for (const auto &[lapse, hazard] : doubts.hazards) {
      if (lapse.flaw == Flaw::FalseDivisibility)
        hints[lapse.site].add(hazard);
      else if (isOfOrder(lapse.flaw))
        places.add(hazard);
      if (lapse.isOverwrite)
        overwritten.add(hazard);
    }
  }

  Status before(Frame &frame, const Instruction &instruction) override {
    auto isOpen = [&](size_t index) {
      return frame[instruction.operands[index]].anyTaints() & taint::open;
    };
    if (instruction.opcode == Opcode::Branch || instruction.opcode == Opcode::Require)
      steersBranch |= isOpen(0) != 0;
    if (accessesMemory(instruction.opcode))
      steersAccess |= isOpen(0) || isOpen(maskIndexOf(instruction).value_or(0));
    return {};
  }

  Status after(Frame &frame, const Instruction &instruction) override {
    if (!frame.isBounded() || !frame.machine.executable.factsOf(instruction).isResultUsed)
      return {};
    if (auto hint = hints.find(instruction.site);
        hint != hints.end() && instruction.opcode == Opcode::Hint)
      doubt(frame, instruction.results[0],
            [&](const Tile &tile, size_t lane) { return hint->second.has(tile.integer(lane)); });
    if (accessesMemory(instruction.opcode) && places.addresses().size())
      doubtRead(frame, instruction);
    if (mayFlush && instruction.opcode != Opcode::Move)
      doubtSubnormals(frame, instruction);
    return {};
  }

  /// The granules where either of two writes may stay.
  Hazard overwritten;
  bool steersAccess = false;
  bool steersBranch = false;

private:
  static Tile spelled(Frame &frame, Register value) {
    return expand(frame.withValues(value), frame.typeOf(value).shape);
  }

  static void doubt(Frame &frame, Register value,
                    llvm::function_ref<bool(const Tile &, size_t)> isInDoubt) {
    Tile tile = spelled(frame, value);
    bool hasDoubt = false;
    for (size_t lane = 0; lane < tile.count; ++lane)
      if (isInDoubt(tile, lane)) {
        tile.addTaints(lane, taint::open);
        hasDoubt = true;
      }
    if (!hasDoubt)
      return;
    tile.affine = {};
    frame[value] = std::move(tile);
  }

  void doubtRead(Frame &frame, const Instruction &access) const {
    Tile pointer = spelled(frame, access.operands[0]);
    std::optional<size_t> maskIndex = maskIndexOf(access);
    Tile mask =
        maskIndex ? spelled(frame, access.operands[*maskIndex]) : Tile::scalar(Scalar::I1, 1);
    doubt(frame, access.results[0], [&](const Tile &tile, size_t lane) {
      size_t maskLane = lane % mask.count;
      return (mask.integer(maskLane) || !mask.isCertainAt(maskLane)) &&
             hasAnyByte(places, pointer.integer(lane), byteWidth(tile.type));
    });
  }

  static void doubtSubnormals(Frame &frame, const Instruction &instruction) {
    bool hasInnerSteps = instruction.opcode == Opcode::Dot ||
                         instruction.opcode == Opcode::DotScaled ||
                         std::holds_alternative<Body>(instruction.attribute);
    for (Register result : instruction.results) {
      // Arithmetic on bf16 is done in f32.
      Scalar type = frame.typeOf(result).element;
      if (type != Scalar::F32 && type != Scalar::BF16)
        continue;
      doubt(frame, result, [&](const Tile &tile, size_t lane) {
        Interval range = tile.interval(lane);
        return withFlushed(range, type) != range ||
               (hasInnerSteps && range.magnitude() > 0 && range.magnitude() < smallTotal);
      });
    }
  }

  bool mayFlush;
  Hazard places;
  /// By site.
  std::map<uint32_t, Hazard> hints;
};

} // namespace

Result<Reach> findReach(const Plan &plan, const Launch &launch, BoundSettings settings,
                        const Doubts &doubts) {
  Doubter doubter(doubts);
  settings.run.observer = &doubter;
  settings.run.watch = nullptr;
  LegalResults legal = TILECHECK_GET(findLegalResults(plan, launch, settings));
  for (uint32_t buffer = 0; buffer < legal.buffers.size(); ++buffer)
    if (StoredValues &stored = legal.buffers[buffer].stored; doubter.overwritten.addresses().size())
      stored = stored.edited([&](StoredValue &value) {
        if (hasAnyByte(doubter.overwritten, Memory::addressOf({buffer, value.offset}),
                       byteWidth(value.type)))
          value.taints |= taint::open;
      });
  return Reach{std::move(legal), doubter.steersAccess, doubter.steersBranch};
}

} // namespace tilecheck
