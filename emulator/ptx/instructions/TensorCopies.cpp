// TMA: copies of a box of a tensor.
#include "emulator/ptx/Combiner.h"
#include "emulator/ptx/SharedMatrix.h"
#include "emulator/ptx/instructions/Instructions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

using Element = TensorMap::Element;

constexpr uint32_t chunkBytes = 16;
constexpr uint32_t boxAlignment = 128;
constexpr uint32_t maxBoxSize = 256;

/// Which rows of the tensor a copy takes.
struct Coordinates {
  enum class Mode : uint8_t { Tile, FourRows, Im2col };

  Mode mode = Mode::Tile;
  /// For FourRows: the column, and then the rows.
  llvm::SmallVector<int64_t, TensorMap::maxRank> corner;
  /// For Im2col: the place within the window.
  llvm::SmallVector<int64_t, TensorMap::maxRank - 2> offsets;
};
using enum Coordinates::Mode;

Status check(const Step &step, const TensorMap &map, const Coordinates &coordinates, bool loads) {
  auto refuse = [&](std::string_view deed) { return step.fault(Fault::IllegalOperand, deed); };
  std::span<const int64_t> corner = coordinates.corner;
  if (map.rank() != (coordinates.mode == FourRows ? 2 : corner.size()))
    return refuse("uses a tensor map of another rank");
  if ((map.isIm2col != 0) != (coordinates.mode == Im2col))
    return refuse("uses a tensor map of another mode");
  if (coordinates.mode == FourRows && map.box[1] != 1)
    return refuse("gathers or scatters with a box of more than one row");
  if (map.interleave != 0 ||
      llvm::any_of(std::span(map.elementStrides).first(coordinates.mode == Im2col ? 1 : map.rank()),
                   [](uint32_t stride) { return stride != 1; }))
    return step.unsupported("a copy with an interleaved or strided tensor map");
  if (corner[0] * map.elementBits() % (8 * chunkBytes) != 0)
    return step.fault(Fault::Misaligned,
                      "copies a box whose rows start at no multiple of 16 bytes");
  if (!loads && llvm::any_of(corner, [](int64_t index) { return index < 0; }))
    return refuse("stores a box at a negative coordinate");
  if (map.element == Element::PaddedFp4 && !loads)
    return refuse("stores padded fp4");
  if (map.element == Element::PaddedFp4 && (corner[0] % 128 != 0 || map.sizes[0] % 128 != 0))
    return step.unsupported("a copy of padded fp4 whose column or width is no multiple of 128");
  return {};
}

/// One lane's copy. It goes through the box row by row.
class BoxCopy {
public:
  BoxCopy(Step &step, unsigned lane, const TensorMap &map, const Coordinates &coordinates,
          Space space)
      : step(step), lane(lane), map(map), coordinates(coordinates), space(space),
        elementBits(map.elementBits()), rowBytes(map.box[0] * elementBits / 8),
        paddedBytes(map.element == Element::PaddedFp4 ? 2 * rowBytes : rowBytes),
        pitch(map.swizzle == 0 ? paddedBytes : map.swizzleBytes()) {}

  uint64_t rowCount() const {
    if (coordinates.mode != Tile)
      return coordinates.mode == FourRows ? 4 : map.box[1];
    uint64_t count = 1;
    for (uint32_t size : std::span(map.box).subspan(1, map.rank() - 1))
      count *= size;
    return count;
  }
  /// Without padding, as an mbarrier counts them.
  uint64_t bytes() const { return rowCount() * rowBytes; }

  /// Checks what it reads for races: the tensor if it `loads`, and else the box.
  Status touchSource(uint32_t box, bool loads) {
    return forEachRow(box, [&](const BoxRow &row) -> Status {
      if (row.inside == 0)
        return {};
      if (loads)
        return step.touch(TILECHECK_GET(locateInTensor(row, "reads")), row.inside);
      return forEachPart(
          row, row.inside, "reads",
          [&](const Place &place, uint32_t, uint32_t size) { return step.touch(place, size); });
    });
  }

  Status load(uint32_t box) {
    return forEachRow(box, [&](const BoxRow &row) -> Status {
      RowBytes plain, swizzled;
      // Hopper's filling is a NaN in every float format.
      const uint16_t filling = map.padsWithNaN ? 0x7ff7 : 0;
      for (uint32_t at = 0; row.inside != rowBytes && at < rowBytes; at += sizeof filling)
        std::memcpy(&plain[at], &filling, sizeof filling);
      if (row.inside != 0) {
        Place source = TILECHECK_GET(locateInTensor(row, "reads"));
        std::memcpy(&plain[row.before], source.bytes, row.inside);
        if (map.element == Element::Tf32 || map.element == Element::Tf32Flushed)
          roundToTf32(std::span(plain).subspan(row.before, row.inside));
      }
      if (paddedBytes != rowBytes)
        pad(plain);
      bool isWhole = paddedBytes == pitch;
      for (uint32_t at = 0; isWhole && at < paddedBytes; at += chunkBytes)
        std::memcpy(&swizzled[addressOf(row, at) - row.shared], &plain[at], chunkBytes);
      return forEachPart(
          row, paddedBytes, "writes", [&](const Place &place, uint32_t at, uint32_t size) {
            return step.store(place, std::span(isWhole ? swizzled : plain).subspan(at, size));
          });
    });
  }

  Status store(uint32_t box, const std::optional<Combiner> &combiner) {
    return forEachRow(box, [&](const BoxRow &row) -> Status {
      if (row.inside == 0)
        return {};
      Place target = TILECHECK_GET(locateInTensor(row, "writes"));
      // Hopper writes the whole of a chunk in which a row ends.
      uint32_t size = std::min<uint64_t>(step.device.memory.from(row.global).size(),
                                         llvm::alignTo(row.inside, chunkBytes));
      size = std::max(size, row.inside);
      // No claim covers the rest of that chunk, nor what a reduction reads.
      if (step.device.claims && (size != row.inside || combiner))
        return Step::meetsOtherBlock();
      TILECHECK_TRY(step.makeWritable(target));
      RowBytes plain;
      for (uint32_t at = 0; at < size; at += chunkBytes) {
        Place chunk = TILECHECK_GET(
            step.locate(space, addressOf(row, at), chunkBytes, chunkBytes, lane, "reads"));
        std::memcpy(&plain[at], chunk.bytes, chunkBytes);
      }
      if (combiner)
        combiner->combine(target.bytes, plain.data(), plain.data(),
                          size - size % (elementBits / 8));
      std::memcpy(target.bytes + row.inside, plain.data() + row.inside, size - row.inside);
      return step.store(target, std::span(plain).first(row.inside));
    });
  }

private:
  using RowBytes = std::array<std::byte, maxBoxSize * sizeof(uint64_t)>;
  struct BoxRow {
    /// Its address in shared memory, without the swizzle.
    uint32_t shared = 0;
    /// How many of its bytes lie before the tensor, how many within it, and the address of those.
    uint32_t before = 0;
    uint32_t inside = 0;
    uint64_t global = 0;
  };

  static void roundToTf32(std::span<std::byte> values) {
    for (size_t at = 0; at < values.size(); at += sizeof(uint32_t)) {
      uint32_t bits = 0;
      std::memcpy(&bits, &values[at], sizeof bits);
      if ((bits & 0x7f800000) != 0x7f800000)
        bits = (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fff;
      std::memcpy(&values[at], &bits, sizeof bits);
    }
  }

  void pad(RowBytes &row) const {
    constexpr uint32_t half = chunkBytes / 2;
    for (uint32_t at = paddedBytes; at != 0; at -= chunkBytes) {
      std::memmove(&row[at - chunkBytes], &row[at / 2 - half], half);
      fillWithGarbage(std::span(row).subspan(at - half, half));
    }
  }

  uint32_t addressOf(const BoxRow &row, uint32_t at) const {
    return swizzle(row.shared + at, map.swizzleBytes());
  }

  Result<Place> locateInTensor(const BoxRow &row, std::string_view verb) {
    return step.locate(Space::Global, row.global, row.inside, 1, lane, verb);
  }

  /// Visits the places in shared memory of the first `size` bytes of a row. Those of a row that
  /// fills its swizzle are one, whose chunks have traded places.
  template <typename Visit>
  Status forEachPart(const BoxRow &row, uint32_t size, std::string_view verb, Visit visit) {
    bool isWhole = size == pitch;
    for (uint32_t at = 0, part = isWhole ? size : chunkBytes; at < size; at += part) {
      Place place = TILECHECK_GET(step.locate(space, isWhole ? row.shared : addressOf(row, at),
                                              part, chunkBytes, lane, verb));
      TILECHECK_TRY(visit(place, at, std::min(part, size - at)));
    }
    return {};
  }

  /// The index of a row in each dimension. That of the first means nothing.
  using Position = std::array<int64_t, TensorMap::maxRank>;

  /// Moves on from the row before `row`.
  void advance(Position &position, uint32_t row) const {
    const auto &corner = coordinates.corner;
    if (coordinates.mode == FourRows) {
      position[1] = corner[1 + row];
      return;
    }
    for (uint32_t axis = 1; axis < map.rank(); ++axis) {
      bool isOfWindow = coordinates.mode == Im2col && axis < map.lastAxis;
      int64_t first = isOfWindow ? map.lowerCorner[axis - 1] : corner[axis];
      int64_t end =
          isOfWindow ? int64_t{map.sizes[axis]} + map.upperCorner[axis - 1] : first + map.box[axis];
      position[axis] += isOfWindow ? map.elementStrides[axis] : 1;
      if (position[axis] < end || axis == map.lastAxis)
        return;
      position[axis] = first;
    }
  }

  template <typename Visit>
  Status forEachRow(uint32_t box, Visit visit) {
    int64_t tensorRowBytes = int64_t{map.sizes[0]} * elementBits / 8;
    int64_t start = coordinates.corner[0] * elementBits / 8;
    uint32_t before = std::clamp<int64_t>(-start, 0, rowBytes);
    uint32_t inside = std::clamp<int64_t>(tensorRowBytes - start - before, 0, rowBytes - before);
    Position position{}, offsets{};
    llvm::copy(coordinates.corner, position.begin());
    llvm::copy(coordinates.offsets, offsets.begin() + 1);
    for (uint32_t row = 0, count = rowCount(); row < count; ++row) {
      if (row != 0)
        advance(position, row);
      uint64_t address = map.base;
      bool isInside = true;
      for (uint32_t axis = 1; axis < map.rank(); ++axis) {
        int64_t index = position[axis] + offsets[axis];
        isInside &= index >= 0 && index < map.sizes[axis];
        address += index * map.strides[axis - 1];
      }
      TILECHECK_TRY(visit(
          BoxRow{box + row * pitch, before, isInside ? inside : 0, address + start + before}));
    }
    return {};
  }

  Step &step;
  unsigned lane;
  const TensorMap &map;
  const Coordinates &coordinates;
  /// Of the box.
  Space space;
  uint32_t elementBits;
  /// Of a row: in the tensor, in shared memory, and from one to the next there.
  uint32_t rowBytes;
  uint32_t paddedBytes;
  uint32_t pitch;
};

} // namespace

Action decodeTensorCopy(Syntax &syntax, bool reduces) {
  size_t rank = syntax.takeOne({"1d", "2d", "3d", "4d", "5d"}).front() - '0';
  std::string operation;
  if (reduces)
    operation = syntax.takeOne({"add", "min", "max", "and", "or", "xor", "inc", "dec"});
  BulkCopy copy(syntax);
  copy.reduces = reduces;
  syntax.require(!copy.loads() || (!reduces && copy.from == Space::Global),
                 "it cannot copy between these spaces");
  Coordinates::Mode mode = Tile;
  if (!syntax.take("tile") && syntax.take(copy.loads() ? "tile::gather4" : "tile::scatter4"))
    mode = FourRows;
  else if (copy.loads() && rank >= 3 && syntax.take("im2col"))
    mode = Im2col;
  Operands corner, offsets;
  Address box = copy.loads() ? syntax.address(copy.to) : Address();
  Address mapAddress = syntax.address(Space::Generic, &corner);
  if (!copy.loads())
    box = syntax.address(Space::Shared);
  copy.takeLastOperands(syntax, [&] {
    if (mode == Im2col)
      offsets = syntax.sources(b16, rank - 2);
  });
  syntax.require(corner.size() == (mode == FourRows ? 5 : rank),
                 "it has the wrong number of coordinates");

  return [=](Step &step) -> Result<Flow> {
    for (unsigned lane : step.lanes()) {
      Coordinates coordinates{mode};
      for (const Operand &each : corner)
        coordinates.corner.push_back(step.read(each)[lane]);
      for (const Operand &each : offsets)
        coordinates.offsets.push_back(step.read(each)[lane]);
      TensorMap map = TILECHECK_GET(readTensorMap(step, mapAddress, lane));
      TILECHECK_TRY(check(step, map, coordinates, copy.loads()));
      std::optional<Combiner> combiner;
      if (reduces) {
        combiner = Combiner::find(operation, map.typeName(), map.element == Element::F32Flushed);
        if (!combiner)
          return step.fault(Fault::IllegalOperand, "reduces a type that has no such operation");
        step.device.record.dependsOnSchedule |= !combiner->commutes();
      }
      BoxCopy mover(step, lane, map, coordinates, box.space);
      uint32_t start = step.read(box)[lane];
      TILECHECK_TRY(step.locate(box.space, start, mover.bytes(), boxAlignment, lane, "copies"));
      TILECHECK_TRY(copy.run(
          step, lane, mover.bytes(), start, [&] { return mover.touchSource(start, copy.loads()); },
          [&](uint32_t at) { return copy.loads() ? mover.load(at) : mover.store(at, combiner); }));
    }
    return Flow::Yield;
  };
}

} // namespace tilecheck::emulator::ptx
