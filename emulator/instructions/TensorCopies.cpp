// TMA: copies of a box of a tensor, and the tensor maps that describe them.
#include "emulator/TensorMap.h"
#include "emulator/instructions/Instructions.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace tilecheck::emulator {
namespace {

using Element = TensorMap::Element;

constexpr uint32_t chunkBytes = 16;
constexpr uint32_t mapAlignment = 64;
constexpr uint32_t boxAlignment = 128;
constexpr uint32_t maxBoxSize = 256;

/// In the order of `Element`.
constexpr std::array<StringRef, 13> typeNames{"u8",  "u16", "u32",  "s32", "u64", "s64", "f16",
                                              "f32", "f64", "bf16", "f32", "f32", "f32"};

StringRef typeNameOf(const TensorMap &map) { return typeNames[static_cast<size_t>(map.element)]; }

/// What the hardware requires of a map, or nothing.
std::string findFlaw(const TensorMap &map) {
  if (map.rank() > TensorMap::maxRank || map.element > Element::Tf32Flushed || map.swizzle > 3)
    return "that is not one";
  uint32_t rowBytes = map.box[0] * ptx::findType(typeNameOf(map)).value().width() / 8;
  auto isOdd = [](uint64_t bytes) { return bytes % chunkBytes != 0; };
  if (isOdd(map.base) || isOdd(rowBytes) ||
      llvm::any_of(std::span(map.strides).first(map.rank() - 1), isOdd))
    return "whose address, strides or row of the box are no multiples of 16 bytes";
  if (llvm::any_of(std::span(map.box).first(map.rank()),
                   [](uint32_t size) { return size == 0 || size > maxBoxSize; }))
    return "whose box has a size outside 1 to 256";
  if (llvm::is_contained(std::span(map.sizes).first(map.rank()), 0U))
    return "whose tensor has a size of 0";
  if (map.swizzle != 0 && rowBytes > chunkBytes << map.swizzle)
    return "whose box has longer rows than its swizzle";
  return {};
}

/// One lane's copy. It goes through the box row by row.
class BoxCopy {
public:
  BoxCopy(Step &step, unsigned lane, const TensorMap &map, std::span<const int64_t> corner)
      : step(step), lane(lane), map(map), corner(corner),
        elementBytes(ptx::findType(typeNameOf(map)).value().width() / 8),
        rowBytes(map.box[0] * elementBytes),
        pitch(map.swizzle == 0 ? rowBytes : chunkBytes << map.swizzle) {}

  uint64_t bytes() const {
    uint64_t count = elementBytes;
    for (uint32_t size : std::span(map.box).first(map.rank()))
      count *= size;
    return count;
  }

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
        if (map.element >= Element::Tf32)
          roundToTf32(std::span(plain).subspan(row.before, row.inside));
      }
      if (rowBytes == pitch)
        for (uint32_t at = 0; at < rowBytes; at += chunkBytes)
          std::memcpy(&swizzled[addressOf(row, at) - row.shared], &plain[at], chunkBytes);
      return forEachPart(
          row, rowBytes, "writes", [&](const Place &place, uint32_t at, uint32_t size) {
            return step.store(place,
                              std::span(rowBytes == pitch ? swizzled : plain).subspan(at, size));
          });
    });
  }

  Status store(uint32_t box, const std::optional<Combiner> &combiner) {
    return forEachRow(box, [&](const BoxRow &row) -> Status {
      if (row.inside == 0)
        return {};
      Place target = TILECHECK_GET(locateInTensor(row, "writes"));
      // Hopper writes the whole of a chunk in which a row ends.
      uint32_t size = std::min<uint64_t>(step.block.device.memory.from(row.global).size(),
                                         llvm::alignTo(row.inside, chunkBytes));
      size = std::max(size, row.inside);
      // No claim covers the rest of that chunk, nor what a reduction reads.
      if (step.block.device.claims && (size != row.inside || combiner))
        return Step::meetsOtherBlock();
      TILECHECK_TRY(step.makeWritable(target));
      RowBytes plain;
      for (uint32_t at = 0; at < size; at += chunkBytes) {
        Place chunk = TILECHECK_GET(
            step.locate(Space::Shared, addressOf(row, at), chunkBytes, chunkBytes, lane, "reads"));
        std::memcpy(&plain[at], chunk.bytes, chunkBytes);
      }
      if (combiner)
        combiner->combine(target.bytes, plain.data(), plain.data(), size - size % elementBytes);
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

  uint32_t addressOf(const BoxRow &row, uint32_t at) const {
    return swizzle(row.shared + at, chunkBytes << map.swizzle);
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
      Place place = TILECHECK_GET(step.locate(
          Space::Shared, isWhole ? row.shared : addressOf(row, at), part, chunkBytes, lane, verb));
      TILECHECK_TRY(visit(place, at, std::min(part, size - at)));
    }
    return {};
  }

  template <typename Visit>
  Status forEachRow(uint32_t box, Visit visit) {
    int64_t tensorRowBytes = int64_t{map.sizes[0]} * elementBytes;
    int64_t start = corner[0] * elementBytes;
    uint32_t before = std::clamp<int64_t>(-start, 0, rowBytes);
    uint32_t inside = std::clamp<int64_t>(tensorRowBytes - start - before, 0, rowBytes - before);
    for (uint32_t row = 0, count = bytes() / rowBytes; row < count; ++row) {
      uint64_t address = map.base;
      bool isInside = true;
      for (uint32_t axis = 1, rest = row; axis < map.rank(); rest /= map.box[axis++]) {
        int64_t index = corner[axis] + rest % map.box[axis];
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
  std::span<const int64_t> corner;
  uint32_t elementBytes;
  uint32_t rowBytes;
  /// From row to row in shared memory.
  uint32_t pitch;
};

Result<Place> locateMap(Step &step, const Address &address, unsigned lane) {
  return step.locate(address.space, step.read(address)[lane], sizeof(TensorMap), mapAlignment, lane,
                     "uses a tensor map of");
}

Result<TensorMap> readMap(Step &step, const Address &address, unsigned lane,
                          std::span<const int64_t> corner) {
  Place place = TILECHECK_GET(locateMap(step, address, lane));
  step.beginAccess({Access::Kind::Read, Proxy::TensorMap});
  TILECHECK_TRY(step.touch(place, sizeof(TensorMap)));
  TensorMap map;
  std::memcpy(&map, place.bytes, sizeof map);
  if (std::string flaw = findFlaw(map); !flaw.empty())
    return step.fault(Fault::IllegalOperand, concat("uses a tensor map ", flaw));
  if (map.rank() != corner.size())
    return step.fault(Fault::IllegalOperand, "uses a tensor map of another rank");
  if (map.interleave != 0 || llvm::any_of(std::span(map.elementStrides).first(map.rank()),
                                          [](uint32_t stride) { return stride != 1; }))
    return step.unsupported("a copy with an interleaved or strided tensor map");
  if (corner[0] * ptx::findType(typeNameOf(map)).value().width() % (8 * chunkBytes) != 0)
    return step.fault(Fault::Misaligned,
                      "copies a box whose rows start at no multiple of 16 bytes");
  return map;
}

/// `.elemtype` numbers the types in another order than the driver does.
Element elementNumbered(uint64_t number) {
  constexpr std::array moved{Element::F32Flushed, Element::F64, Element::BF16};
  return number - 8 < moved.size() ? moved[number - 8] : static_cast<Element>(number);
}

void setField(TensorMap &map, StringRef field, uint64_t axis, uint64_t value) {
  if (field == "global_address")
    map.base = value;
  else if (field == "rank")
    map.lastAxis = value;
  else if (field == "box_dim")
    map.box[axis] = value;
  else if (field == "global_dim")
    map.sizes[axis] = value;
  else if (field == "global_stride")
    map.strides[axis] = value;
  else if (field == "element_stride")
    map.elementStrides[axis] = value;
  else if (field == "elemtype")
    map.element = elementNumbered(value);
  else if (field == "interleave_layout")
    map.interleave = value;
  else if (field == "swizzle_mode")
    map.swizzle = value;
  else
    map.padsWithNaN = value != 0;
}

/// `tensormap.cp_fenceproxy`, by which a warp publishes a map.
Action decodeMapCopy(Syntax &syntax) {
  Address to = syntax.address(syntax.takeSpace());
  Address from = syntax.address(syntax.takeSpace());
  syntax.takeAll();
  syntax.gather();
  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    Place source = TILECHECK_GET(locateMap(step, from, *step.lanes()));
    Place target = TILECHECK_GET(locateMap(step, to, *step.lanes()));
    step.beginAccess({Access::Kind::Read});
    TILECHECK_TRY(step.touch(source, sizeof(TensorMap)));
    step.beginAccess({Access::Kind::Write, Proxy::TensorMap});
    TILECHECK_TRY(step.store(target, {source.bytes, sizeof(TensorMap)}));
    return Flow::Next;
  };
}

} // namespace

Action decodeTensorCopy(Syntax &syntax, bool reduces) {
  size_t rank = syntax.takeOne({"1d", "2d", "3d", "4d", "5d"}).front() - '0';
  syntax.take("tile");
  std::string operation;
  if (reduces)
    operation = syntax.takeOne({"add", "min", "max", "and", "or", "xor", "inc", "dec"});
  BulkCopy copy(syntax);
  copy.reduces = reduces;
  syntax.require(!reduces || !copy.loads(), "it reduces into shared memory");
  Operands coordinates;
  Address box = copy.loads() ? syntax.address(Space::Shared) : Address();
  Address mapAddress = syntax.address(Space::Generic, &coordinates);
  if (!copy.loads())
    box = syntax.address(Space::Shared);
  copy.takeLastOperands(syntax);
  syntax.require(coordinates.size() == rank, "it has the wrong number of coordinates");

  return [=](Step &step) -> Result<Flow> {
    for (unsigned lane : step.lanes()) {
      llvm::SmallVector<int64_t> corner;
      for (const Operand &coordinate : coordinates)
        corner.push_back(step.read(coordinate)[lane]);
      TensorMap map = TILECHECK_GET(readMap(step, mapAddress, lane, corner));
      std::optional<Combiner> combiner;
      if (reduces) {
        combiner = Combiner::find(operation, typeNameOf(map), map.element == Element::F32Flushed);
        if (!combiner)
          return step.fault(Fault::IllegalOperand, "reduces a type that has no such operation");
        step.block.device.record.dependsOnSchedule |= !combiner->commutes();
      }
      if (!copy.loads() && llvm::any_of(corner, [](int64_t index) { return index < 0; }))
        return step.fault(Fault::IllegalOperand, "stores a box at a negative coordinate");
      BoxCopy mover(step, lane, map, corner);
      uint32_t start = step.read(box)[lane];
      TILECHECK_TRY(step.locate(Space::Shared, start, mover.bytes(), boxAlignment, lane, "copies"));
      TILECHECK_TRY(copy.run(
          step, lane, mover.bytes(), [&] { return mover.touchSource(start, copy.loads()); },
          [&] { return copy.loads() ? mover.load(start) : mover.store(start, combiner); }));
    }
    return Flow::Yield;
  };
}

Action decodeTensorMapEdit(Syntax &syntax) {
  if (syntax.take("cp_fenceproxy"))
    return decodeMapCopy(syntax);
  for (StringRef word : {"replace", "tile", "b1024"})
    syntax.takeOne({word});
  StringRef field = syntax.takeAny({"box_dim", "global_dim", "global_stride", "element_stride"});
  Address address = syntax.address(syntax.takeSpace());
  uint64_t axis = field.empty() ? 0 : syntax.constant();
  syntax.require(axis < TensorMap::maxRank - (field == "global_stride" ? 1 : 0),
                 "a tensor map has no such dimension");
  if (field.empty())
    field = syntax.takeOne(
        {"global_address", "rank", "elemtype", "interleave_layout", "swizzle_mode", "fill_mode"});
  Operand value = syntax.source(syntax.takeType());
  return [=, name = field.str()](Step &step) -> Result<Flow> {
    step.beginAccess({Access::Kind::Write});
    for (unsigned lane : step.lanes()) {
      Place place = TILECHECK_GET(locateMap(step, address, lane));
      TensorMap map;
      std::memcpy(&map, place.bytes, sizeof map);
      setField(map, name, axis, step.read(value)[lane]);
      TILECHECK_TRY(step.store(place, std::as_bytes(std::span(&map, 1))));
    }
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator
