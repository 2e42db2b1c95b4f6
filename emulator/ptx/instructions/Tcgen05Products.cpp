// `tcgen05.mma`: its instruction descriptor, and where its matrices and scales lie. The layouts in
// tensor memory are those of the fragments of CUTLASS.
#include "emulator/ptx/FragmentProduct.h"
#include "emulator/ptx/instructions/Tcgen05.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

constexpr unsigned maxColumns = 256;
/// The lines of A that are multiplied at once.
constexpr unsigned stripLines = 16;
/// Each line of a factor has 32 bytes along K.
constexpr unsigned lineWords = 8;

enum class Kind : uint8_t { F16, Tf32, I8, F8F6F4, PackedFp4 };

/// What the instruction says, whatever its registers hold.
struct Statics {
  Kind kind = Kind::F16;
  unsigned ctaGroup = 1;
  Scales scales;
  /// Whether A may come from the collector, and whether it is left there.
  bool reusesLeft = false;
  bool keepsLeft = false;
};

struct Factor {
  Type type;
  bool isTransposed = false;
  /// The byte of a cell at which its scales start.
  unsigned firstScale = 0;
};

/// What the instruction descriptor says.
struct Product {
  /// Of all blocks together.
  unsigned m = 0;
  unsigned n = 0;
  Factor left;
  Factor right;
  Type sum;
  bool isNegated = false;
  bool saturates = false;
  Scales::Format scaleFormat = Scales::Format::Ue8m0;
};

std::optional<Type> factorType(Kind kind, unsigned number) {
  using enum Scalar;
  switch (kind) {
  case Kind::F16: return number <= 1 ? std::optional(Type{number == 0 ? F16 : BF16}) : std::nullopt;
  case Kind::Tf32: return number == 2 ? std::optional(Type{F32}) : std::nullopt;
  case Kind::I8: return number <= 1 ? std::optional(Type{I8, number == 1}) : std::nullopt;
  case Kind::PackedFp4: return number == 1 ? std::optional(Type{F4E2M1}) : std::nullopt;
  case Kind::F8F6F4: break;
  }
  if (number <= 1)
    return Type{number == 0 ? F8E4M3FN : F8E5M2};
  return number == 5 ? std::optional(Type{F4E2M1}) : std::nullopt;
}

/// What the manual's table of shapes does not allow, or nothing.
std::string findFlaw(const Statics &statics, const Product &product) {
  unsigned rows = product.m / statics.ctaGroup;
  bool mayBeShort = statics.scales.count == 0 || statics.ctaGroup == 2;
  bool isWide = (statics.kind == Kind::I8 && (product.n > 32 || statics.ctaGroup == 2)) ||
                (product.right.isTransposed && product.right.type.width() <= 8);
  if ((rows != 128 && (rows != 64 || !mayBeShort)) || product.m % 64 != 0 || product.n == 0 ||
      product.n > maxColumns || product.n % (statics.ctaGroup * (isWide ? 16 : 8)) != 0)
    return concat("a shape of ", product.m, " by ", product.n);
  if (statics.kind == Kind::PackedFp4 && (product.left.isTransposed || product.right.isTransposed))
    return "transposed fp4";
  if (product.sum.scalar == Scalar::F16 &&
      (product.left.type.scalar == Scalar::BF16 || product.right.type.scalar == Scalar::BF16))
    return "an f16 sum of bf16 products";
  if (unsigned count = statics.scales.count;
      count != 0 &&
      (product.left.firstScale % count != 0 || product.right.firstScale % count != 0 ||
       (product.scaleFormat == Scales::Format::Ue4m3 && count != 4)))
    return "scales that do not suit its kind";
  return {};
}

Result<Product> readProduct(const Step &step, const Statics &statics, uint32_t bits) {
  auto field = [&](unsigned first, unsigned count) { return bits >> first & ((1U << count) - 1); };
  auto refuse = [&](std::string_view what) {
    return step.fault(Fault::IllegalOperand, concat("has an instruction descriptor with ", what));
  };
  Kind kind = statics.kind;
  bool isScaled = statics.scales.count != 0;
  auto isFp6 = [](unsigned number) { return number == 3 || number == 4; };
  if (kind == Kind::F8F6F4 && (isFp6(field(7, 3)) || isFp6(field(10, 3))))
    return step.unsupported("a product of fp6");
  if (kind == Kind::PackedFp4 && field(31, 1) != 0)
    return step.unsupported("a product with K = 96");
  // The bits for sparse and for weight-stationary products count among them.
  uint32_t reserved = isScaled ? 0x8700004f : kind == Kind::I8 ? 0xe0806047 : 0xe080004f;
  if ((bits & reserved) != 0)
    return refuse("a reserved bit set");
  std::optional<Type> left = factorType(kind, field(7, 3));
  std::optional<Type> right = factorType(kind, field(10, 3));
  unsigned sum = isScaled ? 1 : field(4, 2);
  if (!left || !right ||
      (kind == Kind::I8 ? sum != 2 : sum > 1 || (kind == Kind::Tf32 && sum == 0)))
    return refuse("a type that its kind does not have");
  Product product{.m = field(24, 5) * 16,
                  .n = field(17, 6) * 8,
                  .left = {*left, field(15, 1) != 0, field(29, 2)},
                  .right = {*right, field(16, 1) != 0, isScaled ? field(4, 2) : 0},
                  .sum = {sum == 0   ? Scalar::F16
                          : sum == 1 ? Scalar::F32
                                     : Scalar::I32,
                          sum == 2},
                  .isNegated = field(13, 1) != field(14, 1),
                  .saturates = field(3, 1) != 0,
                  .scaleFormat = isScaled && field(23, 1) == 0 ? Scales::Format::Ue4m3
                                                               : Scales::Format::Ue8m0};
  if (std::string flaw = findFlaw(statics, product); !flaw.empty())
    return refuse(flaw);
  if (kind == Kind::Tf32 && (product.left.isTransposed || product.right.isTransposed))
    return step.unsupported("a product of transposed tf32");
  return product;
}

struct Arguments {
  Cell sums;
  /// In tensor memory, or else by its descriptor.
  std::optional<Cell> left;
  uint64_t leftDescriptor = 0;
  uint64_t rightDescriptor = 0;
  Cell leftScales;
  Cell rightScales;
  bool accumulates = false;
};

/// One run of the instruction. Each quarter of the lanes of each block has a part of the sums.
class Multiplication {
public:
  Multiplication(Step &step, const PipelinedWork &work, const Statics &statics,
                 const Product &product, const Arguments &arguments)
      : step(step), work(work), statics(statics), product(product), arguments(arguments),
        isFolded(statics.ctaGroup == 2 && product.m == 128),
        lanes(product.m == 64 ? stripLines : rowLanes),
        columns(isFolded ? product.n / 2 : product.n) {}

  Status run() {
    TILECHECK_TRY(checkAddresses());
    TILECHECK_TRY(followCollector());
    // Each block has a part of B.
    size_t part = product.n / 4 / statics.ctaGroup;
    work.readShared(step);
    for (auto [index, block] : llvm::enumerate(work.blocks()))
      TILECHECK_TRY(inShared(product.right, arguments.rightDescriptor)
                        .read(step, *block, 0, std::span(right).subspan(index * part, part)));
    for (Block *block : work.blocks())
      for (uint32_t quarter = 0; quarter < 4; ++quarter)
        TILECHECK_TRY(runQuarter(*block, quarter));
    return {};
  }

private:
  Status checkAddresses() const {
    if (arguments.sums.lane != 0 && arguments.sums.lane != rowLanes - lanes)
      return step.fault(Fault::Misaligned,
                        concat("has its accumulator at ", arguments.sums.name()));
    if (arguments.left && arguments.left->lane != arguments.sums.lane)
      return step.fault(Fault::Misaligned,
                        concat("has its accumulator at lane ", arguments.sums.lane,
                               " of tensor memory, and A at lane ", arguments.left->lane));
    if (arguments.left && product.left.isTransposed)
      return step.fault(Fault::IllegalOperand, "transposes an A that lies in tensor memory");
    return {};
  }

  /// The hardware may or may not read A again, so it must be the one that was kept.
  Status followCollector() const {
    std::pair<uint64_t, uint32_t> left(arguments.left
                                           ? arguments.left->lane << 16 | arguments.left->column
                                           : arguments.leftDescriptor,
                                       product.m << 1 | (product.left.isTransposed ? 1 : 0));
    auto kept =
        std::exchange(step.warp.collected, statics.keepsLeft ? std::optional(left) : std::nullopt);
    if (statics.reusesLeft && kept != left)
      return step.fault(Fault::IllegalOperand, "reuses an A that the collector does not hold");
    return {};
  }

  bool isPadded(const Factor &factor) const {
    return statics.kind == Kind::F8F6F4 && factor.type.width() == 4;
  }

  SharedMatrix inShared(const Factor &factor, uint64_t descriptor) const {
    using enum SharedMatrix::Order;
    return {.descriptor = descriptor,
            .order = !factor.isTransposed        ? AlongK
                     : factor.type.width() == 16 ? Halves
                                                 : Bytes,
            .isPadded = isPadded(factor)};
  }

  Result<Patch> usePatch(Block &block, Cell first, uint32_t quarter, uint32_t count,
                         Access::Kind kind) {
    Patch patch =
        TILECHECK_GET(locatePatch(step, block, first + Cell{quarter * uint32_t{rowLanes}, 0}, lanes,
                                  count, Access::reads(kind) ? "reads" : "writes"));
    const Cell &sums = arguments.sums;
    if (Access::reads(kind) && first.lane == sums.lane && first.column < sums.column + columns &&
        sums.column < first.column + count)
      return step.fault(Fault::Race, concat("reads ", plural(count, "column"), " from ",
                                            first.name(), ", which its accumulator overlaps"));
    work.useTensorMemory(step, kind);
    TILECHECK_TRY(patch.touch(step));
    return patch;
  }

  /// As `SharedMatrix::read` gives them.
  Status readLeft(Block &block, uint32_t quarter, uint32_t firstLine, std::span<Row> rows) {
    if (!arguments.left) {
      work.readShared(step);
      return inShared(product.left, arguments.leftDescriptor).read(step, block, firstLine, rows);
    }
    Patch patch =
        TILECHECK_GET(usePatch(block, *arguments.left, quarter, lineWords, Access::Kind::Read));
    for (unsigned column = 0; column < lineWords; ++column)
      for (unsigned line = 0; line < lanes; ++line) {
        uint32_t word = patch.words()[column * rowLanes + line];
        // There, an fp4 number has the middle of its byte.
        rows[line / 8 * 2 + column / 4][line % 8 * 4 + column % 4] =
            isPadded(product.left) ? word << 2 & 0xf0f0f0f0 : word;
      }
    return {};
  }

  /// Each quarter has its own copy of the scales, with those of 32 lines in a column.
  Status readScales(Block &block, uint32_t quarter, Cell first, const Factor &factor,
                    std::span<uint32_t> words) {
    Patch patch = TILECHECK_GET(usePatch(
        block, first, quarter, llvm::divideCeil(words.size(), rowLanes), Access::Kind::Read));
    for (auto [line, word] : llvm::enumerate(words))
      word = patch.words()[line] >> 8 * factor.firstScale;
    return {};
  }

  Status runQuarter(Block &block, uint32_t quarter) {
    uint32_t firstLine = (isFolded ? quarter % 2 : quarter) * lanes;
    std::array<Row, rowLanes / 4> left;
    std::span<Row> rows = std::span(left).first(lanes / 4);
    TILECHECK_TRY(readLeft(block, quarter, firstLine, rows));
    if (product.isNegated)
      negate(rows, product.left.type);
    std::array<uint32_t, rowLanes> leftScales;
    std::array<uint32_t, maxColumns> rightScales;
    if (statics.scales.count != 0) {
      TILECHECK_TRY(readScales(block, quarter,
                               arguments.leftScales + Cell{0, firstLine / uint32_t{rowLanes}},
                               product.left, leftScales));
      TILECHECK_TRY(readScales(block, quarter, arguments.rightScales, product.right,
                               std::span(rightScales).first(columns)));
    }
    Patch sums =
        TILECHECK_GET(usePatch(block, arguments.sums, quarter, columns, Access::Kind::Write));
    for (unsigned line = 0; line < lanes; line += stripLines) {
      std::span<Row> strip = rows.subspan(line / 4, 4);
      std::swap(strip[1], strip[2]);
      multiply({product.left.type,
                product.right.type,
                product.sum,
                strip,
                std::span(right).subspan(isFolded ? quarter / 2 * columns / 4 : 0, columns / 4),
                {product.saturates, /*isCoarseForFp8=*/false},
                {product.scaleFormat, statics.scales.count, &leftScales[line], rightScales.data()}},
               sums.words() + line);
    }
    return {};
  }

  void multiply(const FragmentProduct &strip, uint32_t *sums) const {
    std::array<Row, maxColumns> results;
    if (statics.kind == Kind::PackedFp4 ||
        !multiplyColumns(strip, arguments.accumulates ? sums : nullptr, results[0].data()))
      return multiplyOneByOne(strip, sums);
    for (unsigned column = 0; column < columns; ++column)
      std::copy_n(results[column].begin(), stripLines, sums + column * rowLanes);
  }

  void multiplyOneByOne(const FragmentProduct &strip, uint32_t *words) const {
    unsigned room = statics.kind == Kind::F8F6F4 ? 8 : strip.left.width();
    unsigned depth = 32 * lineWords / room;
    // `first` has the line's first chunk, and the second lies `stride` rows further.
    auto elementOf = [&](const Row *first, unsigned stride, unsigned line, unsigned k, Type type) {
      unsigned bit = k * room;
      uint32_t word = first[bit / 128 * stride][line % 8 * 4 + bit / 32 % 4];
      return zeroExtend(word >> (bit % 32 + room - type.width()), type.width());
    };
    Matrix a(strip.left, stripLines, depth), b(strip.right, depth, columns);
    Matrix sums(strip.sum, stripLines, columns);
    for (unsigned k = 0; k < depth; ++k) {
      for (unsigned line = 0; line < stripLines; ++line)
        a.at(line, k) = elementOf(&strip.a[line / 8], 2, line, k, strip.left);
      for (unsigned line = 0; line < columns; ++line)
        b.at(k, line) = elementOf(&strip.b[line / 8 * 2], 1, line, k, strip.right);
    }
    auto forEachSum = [&](auto visit) {
      for (unsigned column = 0; column < columns; ++column)
        for (unsigned line = 0; line < stripLines; ++line)
          visit(sums.at(line, column), words[column * rowLanes + line]);
    };
    if (arguments.accumulates)
      forEachSum([&](uint64_t &sum, uint32_t word) { sum = zeroExtend(word, strip.sum.width()); });
    multiplyAndAdd(a, b, sums, strip.summation, strip.scales);
    forEachSum([](uint64_t sum, uint32_t &word) { word = sum; });
  }

  Step &step;
  const PipelinedWork &work;
  const Statics &statics;
  const Product &product;
  const Arguments &arguments;
  /// Whether a block has 64 rows, with the second half of their columns in the upper lanes.
  const bool isFolded;
  /// Of the sums in one quarter.
  const uint32_t lanes;
  const uint32_t columns;
  std::array<Row, maxColumns / 4> right;
};

} // namespace

Action decodeTensorProduct(Syntax &syntax) {
  Statics statics{.ctaGroup = syntax.takeCtaGroup()};
  bool isScaled = syntax.has("block_scale");
  if (isScaled) {
    statics.scales = takeScales(syntax);
    statics.kind = statics.scales.count == 1 ? Kind::F8F6F4 : Kind::PackedFp4;
  } else {
    // In the order of `Kind`.
    constexpr std::array<StringRef, 4> names{"kind::f16", "kind::tf32", "kind::i8", "kind::f8f6f4"};
    statics.kind = static_cast<Kind>(llvm::find(names, syntax.takeOne(names)) - names.begin());
  }
  StringRef collector = syntax.takeAny({"collector::a::fill", "collector::a::use",
                                        "collector::a::lastuse", "collector::a::discard"});
  statics.reusesLeft = collector.ends_with("use");
  statics.keepsLeft = collector.ends_with("fill") || collector.ends_with("::use");
  TensorAddress sums(syntax);
  bool isLeftInShared = !syntax.nextIsAddress();
  TensorAddress left = isLeftInShared ? TensorAddress() : TensorAddress(syntax);
  Operand leftDescriptor = isLeftInShared ? syntax.source(b64) : Operand();
  Operand rightDescriptor = syntax.source(b64);
  Operand descriptor = syntax.source(b32);
  TensorAddress leftScales = isScaled ? TensorAddress(syntax) : TensorAddress();
  TensorAddress rightScales = isScaled ? TensorAddress(syntax) : TensorAddress();
  Operands disabled =
      syntax.nextIsVector() ? syntax.sources(b32, 4 * statics.ctaGroup) : Operands();
  Operand accumulates = syntax.source(pred);

  return [=](Step &step) -> Result<Flow> {
    for (unsigned lane : step.lanes()) {
      if (llvm::any_of(disabled,
                       [&](const Operand &each) { return step.readWords(each)[lane] != 0; }))
        return step.unsupported("a product that leaves some lanes as they are");
      PipelinedWork work = TILECHECK_GET(PipelinedWork::start(step, lane, statics.ctaGroup));
      Product product = TILECHECK_GET(readProduct(step, statics, step.readWords(descriptor)[lane]));
      Arguments arguments{
          .sums = sums.read(step, lane),
          .rightDescriptor = TILECHECK_GET(readDescriptor(step, rightDescriptor, lane)),
          .leftScales = leftScales.read(step, lane),
          .rightScales = rightScales.read(step, lane),
          .accumulates = hasLane(step.warp.registers.lanesWhere(accumulates), lane)};
      if (isLeftInShared)
        arguments.leftDescriptor = TILECHECK_GET(readDescriptor(step, leftDescriptor, lane));
      else
        arguments.left = left.read(step, lane);
      TILECHECK_TRY(Multiplication(step, work, statics, product, arguments).run());
    }
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
