// `mma` and `wgmma`: where their matrices lie, in registers and in shared memory.
#include "emulator/FragmentProduct.h"
#include "emulator/TensorCore.h"
#include "emulator/instructions/Instructions.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {
namespace {

using ptx::Type;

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
  isShape &= shape.m <= 64 && shape.n <= 256 && shape.n % 8 == 0 && shape.n != 0 && shape.k <= 32;
  syntax.require(isShape, "this form of it is not known");
  return isShape ? shape : Shape{16, 8, 16};
}

Type takeFactorType(Syntax &syntax) {
  return ptx::findType(syntax.takeOne({"f16", "bf16", "tf32", "e4m3", "e5m2", "s8", "u8", "f64"}))
      .value()
      .element;
}

Type takeSumType(Syntax &syntax) {
  return ptx::findType(syntax.takeOne({"f32", "f16", "s32", "f64"})).value().element;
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
bool multiplyQuickly(Step &step, FragmentProduct &&product, const Operands *addends,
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
  product.addends = std::span(rows).first(results.size());
  std::array<Row, maxSumRows> sums;
  if (!multiplyInVectors(product, sums.data()))
    return false;
  step.warp.registers.write(results, sums.data(), allLanes);
  return true;
}

/// A factor of `wgmma` in shared memory. It has "lines": the rows of A, or the columns of B.
struct SharedFactor {
  Operand descriptor;
  /// Whether neighbours in memory are on different lines, and not neighbours along K.
  bool isTransposed = false;

  /// Fills `rows` as `FragmentProduct` has them, from the lines from `firstLine` on.
  Status read(Step &step, std::span<Row> rows, Fragment::Role role, unsigned firstLine) const {
    constexpr size_t maxFootprints = 1024;
    auto &footprints = step.block.device.footprints;
    uint64_t bits = step.read(descriptor)[*step.lanes()];
    std::pair<uint64_t, uint32_t> key(bits, rows.size() << 16 | firstLine << 8 | role << 1 |
                                                isTransposed);
    auto known = footprints.find(key);
    if (known == footprints.end()) {
      if (footprints.size() == maxFootprints)
        footprints.clear();
      known = footprints
                  .try_emplace(key, TILECHECK_GET(locate(step, bits, rows.size(), role, firstLine)))
                  .first;
    }
    TILECHECK_TRY(step.touch(known->second));
    auto *to = reinterpret_cast<std::byte *>(rows.data());
    for (const std::byte *shared = step.block.shared.data(); uint32_t chunk : known->second.chunks)
      std::memcpy(std::exchange(to, to + 16), shared + chunk, 16);
    if (isTransposed)
      transpose(rows);
    return {};
  }

private:
  Result<Footprint> locate(Step &step, uint64_t bits, uint32_t rowCount, Fragment::Role role,
                           unsigned firstLine) const {
    auto field = [&](unsigned shift) { return static_cast<uint32_t>(bits >> shift & 0x3fff) * 16; };
    uint32_t mode = bits >> 62;
    uint32_t rowBytes = mode == 0 ? 16 : 256 >> mode;
    uint32_t patternStart = (bits >> 49 & 7) * 128;
    // The strides to the next 8 rows in memory, and to the next `rowBytes` within a row.
    uint32_t down = field(32);
    uint32_t along = field(16);
    if (isTransposed && mode == 0)
      std::swap(down, along);

    Footprint footprint;
    for (uint32_t chunk = 0; chunk < 8 * rowCount; ++chunk) {
      uint32_t row = chunk / 8;
      uint32_t line = firstLine + 8 * (role == Fragment::B ? row / 2 : row % 2);
      uint32_t half = role == Fragment::B ? row % 2 : row / 2;
      uint32_t y = (isTransposed ? 8 * half : line) + chunk % 8;
      uint32_t x = isTransposed ? 2 * line : 16 * half;
      uint32_t address = field(0) + y / 8 * down + y % 8 * rowBytes + x / rowBytes * along +
                         x % rowBytes - patternStart;
      Place place =
          TILECHECK_GET(step.locate(Space::Shared, swizzle(address, rowBytes) + patternStart, 16,
                                    16, *step.lanes(), "reads"));
      footprint.chunks.push_back(place.address - window::firstShared);
    }
    std::vector<uint32_t> sorted = footprint.chunks;
    llvm::sort(sorted);
    auto &stretches = footprint.stretches;
    for (uint32_t chunk : sorted)
      if (stretches.empty() || stretches.back().offset + stretches.back().size < chunk)
        stretches.push_back({chunk, 16});
      else
        stretches.back().size = chunk + 16 - stretches.back().offset;
    return footprint;
  }
};

void negate(std::span<Row> rows, Type type) {
  uint32_t signs = type.width() == 8 ? 0x80808080 : type.width() == 16 ? 0x80008000 : 0x80000000;
  for (Row &row : rows)
    for (uint32_t &word : row)
      word ^= signs;
}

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

Action decodeWarpProduct(Syntax &syntax) {
  for (StringRef word : {"sync", "aligned", "row", "col"})
    syntax.takeOne({word});
  Shape shape = takeShape(syntax);
  bool saturates = syntax.take("satfinite");
  syntax.take("rn");
  Type sum = takeSumType(syntax);
  Type left = takeFactorType(syntax);
  Type right = takeFactorType(syntax);
  checkTypes(syntax, sum, left, right);
  syntax.require(takeSumType(syntax).scalar == sum.scalar, "its types do not go together");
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
  syntax.gather();
  bool mayBeQuick = shape.m == 16 && left.width() < 64 && !isFloat8(left.scalar);
  return [=](Step &step) {
    if (RowsOfA x, y;
        mayBeQuick &&
        multiplyQuickly(
            step,
            {left, right, sum, readRows(step, lefts, x), readRows(step, rights, y), {}, saturates},
            &addends, results))
      return Flow::Next;
    Matrix sums = c.read(step, addends);
    if (isFloat8(left.scalar))
      multiplyAndAddAsF16(a.read(step, lefts), b.read(step, rights), sums);
    else
      multiplyAndAdd(a.read(step, lefts), b.read(step, rights), sums, saturates);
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
        step.warp.productRegisters.fence(step.block.device.program.registerWidths.size());
      return Flow::Next;
    };
  if (Action action = decodeGroup(syntax, Agent::Products))
    return action;
  syntax.takeOne({"mma_async"});
  syntax.noteProduct();
  Shape shape = takeShape(syntax);
  bool saturates = syntax.take("satfinite");
  Type sum = takeSumType(syntax);
  Type left = takeFactorType(syntax);
  Type right = takeFactorType(syntax);
  checkTypes(syntax, sum, left, right);
  syntax.require(shape.m == 64 && shape.k * left.width() == 256 && left.width() < 64,
                 "its shape is not known");
  Fragment a(Fragment::A, left, 16, shape.k);
  Fragment b(Fragment::B, right, shape.k, shape.n);
  Fragment c(Fragment::Sum, sum, 16, shape.n);
  Operands results = syntax.destinations(b32, c.registerCount());
  Operands lefts = syntax.nextIsVector() ? syntax.sources(b32, a.registerCount()) : Operands();
  SharedFactor sharedA{lefts.empty() ? syntax.source(b64) : Operand()};
  SharedFactor sharedB{syntax.source(b64)};
  Operand accumulates = syntax.source(pred);
  bool negatesA = sum.isFloat() && takeSign(syntax);
  bool negatesB = sum.isFloat() && takeSign(syntax);
  sharedA.isTransposed = left.width() == 16 && lefts.empty() && syntax.constant() != 0;
  sharedB.isTransposed = left.width() == 16 && syntax.constant() != 0;
  std::vector<uint32_t> factors = registersOf(lefts);
  std::vector<uint32_t> accumulators = registersOf(results);

  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    Warp &warp = step.warp;
    Moment end = warp.queue(Agent::Products).issue(step.active);
    TILECHECK_TRY(warp.productRegisters.issue(step, end.time, factors, accumulators));
    step.beginAccess({Access::Kind::Read, Proxy::Async}, end);
    RowsOfA x;
    readRows(step, lefts, x);
    if (lefts.empty())
      TILECHECK_TRY(sharedA.read(step, x, Fragment::A, warp.index % 4 * 16));
    std::array<Row, maxRowsOfB> room;
    std::span<Row> y = std::span(room).first(b.registerCount());
    TILECHECK_TRY(sharedB.read(step, y, Fragment::B, 0));
    if (negatesA != negatesB)
      negate(x, left);
    bool adds = hasLane(warp.registers.lanesWhere(accumulates), *step.lanes());
    if (multiplyQuickly(step, {left, right, sum, x, y, {}, saturates}, adds ? &results : nullptr,
                        results))
      return Flow::Next;
    Matrix sums = c.read(step, adds ? results : Operands());
    multiplyAndAdd(a.read(x), b.read(y), sums, saturates);
    c.write(step, results, sums);
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator
