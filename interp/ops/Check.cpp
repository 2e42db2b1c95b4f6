// Ops that check or show values: assertions, assumptions, hints and `tt.print`.
#include "interp/ops/Handler.h"
#include "interp/ops/Ordering.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Affine.h"
#include "interp/tile/Rearrange.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

namespace tilecheck {
namespace {

constexpr std::string_view divisibility = "tt.divisibility";

Status require(Frame &frame, const Instruction &instruction) {
  const Tile &condition = frame.withValues(instruction.operands[0]);
  for (size_t lane = 0; lane < condition.count; ++lane) {
    if (condition.taintsAt(lane) & taint::poison)
      TILECHECK_TRY(frame.observe(instruction, 0, condition, lane, "its condition"));
    if (condition.integer(lane))
      continue;
    // Other ops cannot do without what they require.
    const std::string &op = frame.machine.plan.sites[instruction.site].op;
    bool isWaivable = op == "tt.assert" || op == "llvm.intr.assume";
    if (isWaivable && frame.isWaived(Check::Assertion, instruction))
      continue;
    Failure failure =
        frame.fail(Failure::Kind::Undefined, instruction,
                   concat("stops the kernel: ", instruction.get<Requirement>().message),
                   frame.describeLane(condition, instruction.operands[0], lane));
    return isWaivable ? frame.waivableAs(Check::Assertion, failure) : failure;
  }
  return {};
}

/// The lanes of a tile along one dimension, in aligned groups.
struct Groups {
  const Tile &tile;
  size_t length;
  size_t stride;

  /// How far into its group of `size` a lane is.
  size_t place(size_t lane, int64_t size) const { return lane / stride % length % size; }
  /// Whether the lane is `step` times its place more than the first of its group.
  bool follows(size_t lane, int64_t size, int64_t step) const {
    size_t offset = place(lane, size);
    return tile.bits(lane) ==
           zeroExtend(tile.bits(lane - offset * stride) + offset * step, bitWidth(tile.type));
  }
  /// The longest groups that count up by `step`, which the compiler might find by itself.
  int64_t contiguity(int64_t step) const {
    auto size = static_cast<int64_t>(std::bit_floor(length));
    for (size_t lane = 0; lane < tile.count && size > 1; ++lane)
      while (!follows(lane, size, step))
        size /= 2;
    return size;
  }
};

/// What `sizes`, a list of a `Promise`, says of dimension `d`.
int64_t entryOf(const std::vector<int64_t> &sizes, size_t d) {
  return d < sizes.size() ? std::max<int64_t>(sizes[d], 1) : 1;
}

/// True only if `hint` would find nothing to say of any lane.
bool keepsPromise(const Affine &form, const Shape &shape, const Promise &promise) {
  if (shape.size() > Affine::maxRank)
    return false;
  for (size_t d = 0; d < std::max<size_t>(shape.size(), 1); ++d) {
    bool countsUp = form.strides[d] == promise.step && std::has_single_bit(uint64_t(shape[d]));
    if ((entryOf(promise.contiguity, d) > 1 && !countsUp) ||
        (entryOf(promise.constancy, d) > 1 && form.strides[d] != 0))
      return false;
    // Where the lanes count up, only the first has to be a multiple.
    int64_t divisor = entryOf(promise.divisibility, d);
    for (size_t each = 0; each < shape.size(); ++each)
      if (form.strides[each] % divisor != 0 && !(each == d && countsUp))
        return false;
    if (form.base % divisor != 0 || !std::has_single_bit(uint64_t(divisor)))
      return false;
  }
  return true;
}

/// Lanes that break a promise of contiguity or constancy may get the value that it implies.
/// Kernels get away with that in lanes that they mask off later.
Status hint(Frame &frame, const Instruction &instruction) {
  const Promise &promise = instruction.get<Promise>();
  Register source = instruction.operands[0];
  const Shape &shape = frame.typeOf(source).shape;
  Tile result = frame[source];
  std::optional<Affine> form = Affine::of(result);
  if (isFloat(result.type) || result.shuffle || (shape.empty() && result.count > 1) ||
      (form && keepsPromise(*form, shape, promise))) {
    frame.setResult(instruction, std::move(result));
    return {};
  }
  Tile tile = frame.dense(source);
  auto shown = [&](size_t lane) {
    int64_t value = tile.integer(lane);
    auto buffer = static_cast<uint64_t>(Memory::windowOf(value));
    if (!frame.typeOf(source).isPointer || buffer >= frame.machine.memory.bufferCount())
      return concat(value);
    return concat("byte ", value - Memory::baseOf(buffer), " of ",
                  printable(frame.machine.memory.buffer(buffer).name));
  };
  // `first` begins the lane's group.
  auto breach = [&](size_t lane, std::string_view name, int64_t size, size_t first) {
    return concat("breaks its promise of ", name, " = ", size, ": it gives ", shown(lane),
                  first == lane ? "" : concat(" in a group that starts with ", shown(first)));
  };

  size_t stride = tile.count;
  for (size_t d = 0; d < std::max<size_t>(shape.size(), 1); ++d) {
    size_t length = shape.empty() ? 1 : shape[d];
    Groups groups{tile, length, stride /= length};
    int64_t contiguity = entryOf(promise.contiguity, d);
    int64_t constancy = entryOf(promise.constancy, d);
    int64_t divisor = entryOf(promise.divisibility, d);
    if (frame.typeOf(source).isPointer)
      divisor = std::min<int64_t>(divisor, Buffer::alignment);
    int64_t leaders = divisor > 1 ? std::max(contiguity, groups.contiguity(promise.step)) : 1;

    for (size_t lane = 0; lane < tile.count; ++lane) {
      if (tile.taintsAt(lane) & (taint::poison | taint::maskedOff | taint::unwritten))
        continue;
      bool isContiguous = groups.follows(lane, contiguity, promise.step);
      if ((!isContiguous || !groups.follows(lane, constancy, 0)) &&
          !frame.isWaived(Check::Hint, instruction)) {
        int64_t size = isContiguous ? constancy : contiguity;
        if (frame.machine.isNewWarning(instruction.site, Check::Hint))
          frame.warn(Check::Hint, instruction,
                     breach(lane, isContiguous ? "tt.constancy" : "tt.contiguity", size,
                            lane - groups.place(lane, size) * stride),
                     frame.describeLane(tile, source, lane));
        tile.addTaints(lane, taint::brokenHint);
        result = tile;
      }
      if (groups.place(lane, leaders) != 0 || tile.integer(lane) % divisor == 0 ||
          frame.isWaived(Check::Hint, instruction))
        continue;
      // For a tile, the promise is often made for every dimension and meant for one.
      if (shape.empty())
        return frame.waivableAs(Check::Hint, frame.fail(Failure::Kind::Undefined, instruction,
                                                        breach(lane, divisibility, divisor, lane),
                                                        frame.describeLane(tile, source, lane)));
      Lapse lapse{
          .flaw = Flaw::FalseDivisibility, .site = instruction.site, .isOpenToPasses = true};
      size_t groupSize = std::min<size_t>(leaders, length - groups.place(lane, length));
      for (size_t member = 0; member < groupSize; ++member)
        noteHazard(frame, instruction, lapse, tile.integer(lane + member * stride), [&] {
          return std::pair(Phrase(breach(lane, divisibility, divisor, lane)),
                           frame.describeLane(tile, source, lane));
        });
    }
  }
  frame.setResult(instruction, std::move(result));
  return {};
}

void printLane(llvm::raw_ostream &out, const Tile &tile, size_t lane, bool inHex, bool isSigned) {
  if (inHex)
    out << llvm::format_hex(tile.bits(lane), 2 + std::max(1U, bitWidth(tile.type) / 4));
  else if (isFloat(tile.type))
    out << llvm::format("%f", tile.number(lane));
  else if (isSigned && tile.type != Scalar::I1)
    out << tile.integer(lane);
  else
    out << tile.bits(lane);
}

/// One line for each lane, laid out as a GPU prints it.
Status print(Frame &frame, const Instruction &instruction) {
  const Printing &printing = instruction.get<Printing>();
  if (const auto &watch = frame.machine.settings.watch; watch && frame.machine.shadow)
    for (Register operand : instruction.operands)
      watch(printing.prefix, frame.withValues(operand));
  const auto &sink = frame.machine.settings.print;
  if (!sink)
    return {};
  std::string program = concat("pid ", programName(frame.program, frame.machine.launch.grid));
  if (instruction.operands.empty())
    sink(program + printing.prefix);
  for (auto [index, operand] : llvm::enumerate(instruction.operands)) {
    const TileType &type = frame.typeOf(operand);
    Tile tile = frame.dense(operand);
    for (size_t lane = 0; lane < tile.count; ++lane) {
      std::string line;
      llvm::raw_string_ostream out(line);
      out << program << " idx (";
      size_t stride = tile.count;
      llvm::interleaveComma(type.shape, out, [&](int64_t size) {
        stride /= size;
        out << llvm::format_decimal(lane / stride % size, std::to_string(size - 1).size());
      });
      out << ")" << printing.prefix;
      if (instruction.operands.size() > 1)
        out << "(operand " << index << ") ";
      printLane(out, tile, lane, printing.hex || type.isPointer,
                index >= printing.isSigned.size() || printing.isSigned[index]);
      sink(line);
    }
  }
  return {};
}

} // namespace

Handler checkHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Require: return require;
  case Opcode::Hint: return hint;
  case Opcode::Print: return print;
  default: return nullptr;
  }
}

} // namespace tilecheck
