// `mma` and `wgmma`: where their matrices lie, in registers and in shared memory.
#include "emulator/ptx/FragmentProduct.h"
#include "emulator/ptx/SharedMatrix.h"
#include "emulator/ptx/instructions/Instructions.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

/// `m16n8k16`
Shape takeShape(Syntax &syntax) {
  StringRef word = syntax.takeNext();
  Shape shape;
  bool isShape = word.consume_front("m") && !word.consumeInteger(10, shape.m) &&
                 word.consume_front("n") && !word.consumeInteger(10, shape.n) &&
                 word.consume_front("k") && !word.getAsInteger(10, shape.k);
  isShape &= shape.m <= 64 && shape.n <= 256 && shape.n % 8 == 0 && shape.n != 0 && shape.k <= 64;
  syntax.require(isShape, "this form of it is not known");
  return isShape ? shape : Shape{16, 8, 16};
}

Type takeFactorType(Syntax &syntax) {
  return findType(
             syntax.takeOne({"f16", "bf16", "tf32", "e4m3", "e5m2", "e2m1", "s8", "u8", "f64"}))
      .value()
      .element;
}

Type takeSumType(Syntax &syntax) {
  return findType(syntax.takeOne({"f32", "f16", "s32", "f64"})).value().element;
}

void checkTypes(Syntax &syntax, Type sum, Type a, Type b) {
  syntax.require(a.width() == b.width() && a.isFloat() == sum.isFloat() &&
                     b.isFloat() == sum.isFloat() && (a.width() == 64) == (sum.width() == 64),
                 "its types do not go together");
}

/// A warp's part of a matrix, in registers. Four neighbouring lanes hold a stretch of a row, or for
/// B of a column, and the eight such groups lie side by side.
class Fragment {
public:
  enum Role : uint8_t { A, B, Sum };

  Fragment(Role role, Type type, unsigned rows, unsigned columns)
      : role(role), type(type), rows(rows), columns(columns),
        perRegister(std::max(1U, 32 / type.width())) {}

  PackedType registerType() const { return type.width() == 64 ? b64 : b32; }
  unsigned registerCount() const { return rows * columns / warpSize / perRegister; }

  Matrix read(const Step &step, const Operands &registers) const {
    Matrix matrix(type, rows, columns);
    for (auto [index, operand] : llvm::enumerate(registers))
      set(matrix, index, step.fromAllLanes(step.read(operand)));
    return matrix;
  }

  Matrix read(std::span<const Row> registers) const {
    Matrix matrix(type, rows, columns);
    for (auto [index, values] : llvm::enumerate(registers))
      set(matrix, index, values);
    return matrix;
  }

  void write(Step &step, const Operands &registers, Matrix &matrix) const {
    for (auto [index, operand] : llvm::enumerate(registers)) {
      WarpRegister values{};
      forEach(matrix, index, [&](uint64_t element, unsigned lane, unsigned shift) {
        values[lane] |= element << shift;
      });
      step.write(operand, values);
    }
  }

private:
  template <typename Values>
  void set(Matrix &matrix, unsigned index, const Values &values) const {
    forEach(matrix, index, [&](uint64_t &element, unsigned lane, unsigned shift) {
      element = zeroExtend(values[lane] >> shift, type.width());
    });
  }

  template <typename Visit>
  void forEach(Matrix &matrix, unsigned index, Visit visit) const {
    // A lane has `run` neighbouring elements. Its next run lies 8 rows down, or else further along.
    // In B it lies further along, or else 8 columns on.
    unsigned run = role == Sum ? 2 : perRegister;
    unsigned period = role == B ? rows / (4 * run) : rows / 8;
    for (unsigned part = 0; part < perRegister; ++part) {
      unsigned element = index * perRegister + part;
      unsigned inner = element / run % period;
      unsigned outer = element / run / period;
      unsigned firstAcross = (role == B ? outer : inner) * 8;
      unsigned firstAlong = (role == B ? inner : outer) * 4 * run + element % run;
      for (unsigned lane = 0; lane < warpSize; ++lane) {
        unsigned across = firstAcross + lane / 4;
        unsigned along = firstAlong + lane % 4 * run;
        visit(role == B ? matrix.at(along, across) : matrix.at(across, along), lane,
              part * type.width());
      }
    }
  }

  Role role;
  Type type;
  unsigned rows;
  unsigned columns;
  unsigned perRegister;
};

/// For the widest `wgmma`.
constexpr size_t maxSumRows = 128;
constexpr size_t maxRowsOfB = 64;
using RowsOfA = std::array<Row, 4>;

std::span<Row> readRows(const Step &step, const Operands &registers, std::span<Row> room) {
  for (auto [operand, row] : llvm::zip_first(registers, room))
    row = step.fromAllLanes(step.readWords(operand));
  return room.first(registers.size());
}

/// Says whether it could. Without `addends`, the sums start from zero.
bool multiplyQuickly(Step &step, const FragmentProduct &product, const Operands *addends,
                     const Operands &results) {
  if (step.active != allLanes)
    return false;
  static constexpr Row zeros{};
  std::array<const Row *, maxSumRows> rows;
  std::fill_n(rows.begin(), results.size(), &zeros);
  for (size_t i = 0; addends && i < addends->size(); ++i) {
    if (const Operand &addend = (*addends)[i]; addend.isRegister())
      rows[i] = &step.warp.registers.low(addend.index);
    else if (addend.constant != 0)
      return false;
  }
  std::array<Row, maxSumRows> sums;
  if (!multiplyInVectors(product, std::span(rows).first(results.size()), sums.data()))
    return false;
  step.warp.registers.write(results, sums.data(), allLanes);
  return true;
}

/// The operands of `.block_scale` for one factor.
struct ScaleOperands {
  explicit ScaleOperands(Syntax &syntax)
      : words(syntax.source(b32)), selectors(syntax.sources(b16, 2)) {}

  /// Four lanes have the scales of a line. For A, one of them serves that line and the next serves
  /// the line 8 further.
  Status read(const Step &step, unsigned count, std::span<uint32_t> lines) const {
    unsigned perQuad = lines.size() / 8;
    uint64_t byte = step.read(selectors[0])[0];
    uint64_t thread = step.read(selectors[1])[0] * perQuad;
    if (byte > 3 || byte % count != 0 || thread > 3)
      return step.fault(Fault::IllegalOperand, "selects scales that there are not");
    Row all = step.fromAllLanes(step.readWords(words));
    for (auto [line, word] : llvm::enumerate(lines))
      word = all[line % 8 * 4 + thread + line / 8] >> 8 * byte;
    return {};
  }

  Operand words;
  Operands selectors;
};

std::vector<uint32_t> registersOf(const Operands &operands) {
  std::vector<uint32_t> indices;
  for (const Operand &operand : operands)
    if (operand.isRegister())
      indices.push_back(operand.index);
  return indices;
}

/// Says whether a factor is negated.
bool takeSign(Syntax &syntax) {
  auto scale = static_cast<int64_t>(syntax.constant());
  syntax.require(scale == 1 || scale == -1, "a factor's scale must be 1 or -1");
  return scale == -1;
}

} // namespace

Scales takeScales(Syntax &syntax) {
  syntax.takeOne({"block_scale"});
  StringRef kind = syntax.takeOne({"kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  StringRef size =
      syntax.takeAny({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X", "block32", "block16"});
  unsigned count = kind == "kind::mxf8f6f4" ? 1 : 2;
  if (kind == "kind::mxf4nvf4" && (size == "scale_vec::4X" || size == "block16"))
    count = 4;
  else
    syntax.require(size.empty() || size == "block32" ||
                       size == (count == 1 ? "scale_vec::1X" : "scale_vec::2X"),
                   "its scales do not suit its kind");
  return {.count = count};
}

Action decodeWarpProduct(Syntax &syntax) {
  for (StringRef word : {"sync", "aligned", "row", "col"})
    syntax.takeOne({word});
  bool isScaled = syntax.has("block_scale");
  Scales scales = isScaled ? takeScales(syntax) : Scales();
  if (isScaled && syntax.takeOne({"ue8m0", "ue4m3"}) == "ue4m3")
    scales.format = Scales::Format::Ue4m3;
  syntax.require(scales.format == Scales::Format::Ue8m0 || scales.count == 4,
                 "its scales do not suit its kind");
  syntax.take("kind::f8f6f4");
  Shape shape = takeShape(syntax);
  Summation summation{syntax.take("satfinite"), /*isCoarseForFp8=*/false};
  syntax.take("rn");
  Type sum = takeSumType(syntax);
  Type left = takeFactorType(syntax);
  Type right = takeFactorType(syntax);
  checkTypes(syntax, sum, left, right);
  syntax.require(takeSumType(syntax).scalar == sum.scalar, "its types do not go together");
  syntax.require((left.width() == 4) == (scales.count > 1) &&
                     (!isScaled || (left.width() <= 8 && sum.scalar == Scalar::F32 &&
                                    shape.m == 16 && shape.k * left.width() == 256)),
                 "its types do not suit its kind");
  unsigned depthBits = shape.k * std::min(left.width(), 32U);
  syntax.require(
      (shape.m == 8 || shape.m == 16) && shape.n == 8 &&
          (depthBits == 128 || depthBits == 256 || (depthBits == 512 && sum.width() == 64)),
      "its shape is not known");
  Fragment a(Fragment::A, left, shape.m, shape.k);
  Fragment b(Fragment::B, right, shape.k, shape.n);
  Fragment c(Fragment::Sum, sum, shape.m, shape.n);
  Operands results = syntax.destinations(c.registerType(), c.registerCount());
  Operands lefts = syntax.sources(a.registerType(), a.registerCount());
  Operands rights = syntax.sources(b.registerType(), b.registerCount());
  Operands addends = syntax.sources(c.registerType(), c.registerCount());
  std::vector<ScaleOperands> scaleOperands;
  while (isScaled && scaleOperands.size() < 2)
    scaleOperands.emplace_back(syntax);
  syntax.gather();
  bool isAsF16 = isFloat8(left.scalar) && syntax.capability < 120;
  bool mayBeQuick = shape.m == 16 && left.width() < 64 && left.width() > 4 && !isAsF16;
  return [=](Step &step) -> Result<Flow> {
    std::array<uint32_t, 24> words;
    Scales given{scales.format, scales.count, words.data(), &words[16]};
    if (isScaled) {
      TILECHECK_TRY(scaleOperands[0].read(step, scales.count, std::span(words).first(16)));
      TILECHECK_TRY(scaleOperands[1].read(step, scales.count, std::span(words).last(8)));
    }
    if (RowsOfA x, y; mayBeQuick && multiplyQuickly(step,
                                                    {left, right, sum, readRows(step, lefts, x),
                                                     readRows(step, rights, y), summation, given},
                                                    &addends, results))
      return Flow::Next;
    Matrix sums = c.read(step, addends);
    if (isAsF16)
      multiplyAndAddAsF16(a.read(step, lefts), b.read(step, rights), sums);
    else
      multiplyAndAdd(a.read(step, lefts), b.read(step, rights), sums, summation, given);
    c.write(step, results, sums);
    return Flow::Next;
  };
}

// Each of the four warps of a group computes its own 16 rows.
Action decodeWarpGroupProduct(Syntax &syntax) {
  syntax.takeOne({"sync"});
  syntax.takeOne({"aligned"});
  syntax.gather();
  if (syntax.take("fence"))
    return [](Step &step) {
      if (step.active != 0)
        step.warp.productRegisters.fence(step.block.program.registerWidths.size());
      return Flow::Next;
    };
  if (Action action = decodeGroup(syntax, Work::Products))
    return action;
  syntax.takeOne({"mma_async"});
  syntax.noteProduct();
  Shape shape = takeShape(syntax);
  Summation summation{syntax.take("satfinite")};
  Type sum = takeSumType(syntax);
  Type left = takeFactorType(syntax);
  Type right = takeFactorType(syntax);
  checkTypes(syntax, sum, left, right);
  syntax.require(shape.m == 64 && shape.k * left.width() == 256 && left.width() < 64 &&
                     left.width() > 4,
                 "its shape is not known");
  Fragment a(Fragment::A, left, 16, shape.k);
  Fragment b(Fragment::B, right, shape.k, shape.n);
  Fragment c(Fragment::Sum, sum, 16, shape.n);
  Operands results = syntax.destinations(b32, c.registerCount());
  Operands lefts = syntax.nextIsVector() ? syntax.sources(b32, a.registerCount()) : Operands();
  Operand descriptorOfA = lefts.empty() ? syntax.source(b64) : Operand();
  Operand descriptorOfB = syntax.source(b64);
  Operand accumulates = syntax.source(pred);
  bool negatesA = sum.isFloat() && takeSign(syntax);
  bool negatesB = sum.isFloat() && takeSign(syntax);
  using enum SharedMatrix::Order;
  auto orderOfA = left.width() == 16 && lefts.empty() && syntax.constant() != 0 ? Halves : AlongK;
  auto orderOfB = left.width() == 16 && syntax.constant() != 0 ? Halves : AlongK;
  std::vector<uint32_t> factors = registersOf(lefts);
  std::vector<uint32_t> accumulators = registersOf(results);

  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    Warp &warp = step.warp;
    Moment end = warp.queue(Work::Products).issue(step.active);
    TILECHECK_TRY(warp.productRegisters.issue(step, end.time, factors, accumulators));
    step.beginAccess({Access::Kind::Read, Proxy::Async}, end);
    RowsOfA x;
    readRows(step, lefts, x);
    if (lefts.empty()) {
      SharedMatrix sharedA{step.read(descriptorOfA)[*step.lanes()], orderOfA};
      TILECHECK_TRY(sharedA.read(step, step.block, warp.index % 4 * 16, x));
      std::swap(x[1], x[2]);
    }
    std::array<Row, maxRowsOfB> room;
    std::span<Row> y = std::span(room).first(b.registerCount());
    SharedMatrix sharedB{step.read(descriptorOfB)[*step.lanes()], orderOfB};
    TILECHECK_TRY(sharedB.read(step, step.block, 0, y));
    if (negatesA != negatesB)
      negate(x, left);
    bool adds = hasLane(warp.registers.lanesWhere(accumulates), *step.lanes());
    if (multiplyQuickly(step, {left, right, sum, x, y, summation}, adds ? &results : nullptr,
                        results))
      return Flow::Next;
    Matrix sums = c.read(step, adds ? results : Operands());
    multiplyAndAdd(a.read(x), b.read(y), sums, summation);
    c.write(step, results, sums);
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
