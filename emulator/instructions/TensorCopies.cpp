// TMA: copies of a box of a tensor, and the tensor maps that describe them.
#include "emulator/TensorMap.h"
#include "emulator/instructions/Instructions.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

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

/// One lane's copy. It goes through the box in chunks of 16 bytes, as they lie in shared memory.
class BoxCopy {
public:
  BoxCopy(Step &step, unsigned lane, const TensorMap &map, std::span<const int64_t> corner)
      : step(step), lane(lane), map(map), corner(corner),
        elementBytes(ptx::findType(typeNameOf(map)).value().width() / 8) {}

  uint64_t bytes() const {
    uint64_t count = elementBytes;
    for (uint32_t size : std::span(map.box).first(map.rank()))
      count *= size;
    return count;
  }

  /// Checks what it reads for races: the tensor if it `loads`, and else the box.
  Status touchSource(uint32_t box, bool loads) {
    auto touch = [&](const Place &shared, uint64_t address, uint32_t size) -> Status {
      if (size == 0)
        return {};
      Place source =
          loads ? TILECHECK_GET(step.locate(Space::Global, address, size, 1, lane, "reads"))
                : shared;
      return step.touch(source, size);
    };
    return forEachChunk(box, loads ? "writes" : "reads", touch);
  }

  Status load(uint32_t box) {
    // Hopper's filling is a NaN in every float format.
    std::array<uint16_t, chunkBytes / 2> filling;
    filling.fill(map.padsWithNaN ? 0x7ff7 : 0);
    auto get = [&](const Place &shared, uint64_t address, uint32_t size) -> Status {
      auto chunk = filling;
      if (size != 0) {
        Place source = TILECHECK_GET(step.locate(Space::Global, address, size, 1, lane, "reads"));
        std::memcpy(chunk.data(), source.bytes, size);
        if (map.element >= Element::Tf32)
          roundToTf32(std::as_writable_bytes(std::span(chunk)).first(size));
      }
      return step.store(shared, std::as_bytes(std::span(chunk)));
    };
    return forEachChunk(box, "writes", get);
  }

  Status store(uint32_t box, const std::optional<Combiner> &combiner) {
    auto put = [&](const Place &shared, uint64_t address, uint32_t size) -> Status {
      if (size == 0)
        return {};
      Place target = TILECHECK_GET(step.locate(Space::Global, address, size, 1, lane, "writes"));
      // Hopper writes the whole of a chunk in which a row ends.
      uint32_t inside =
          std::exchange(size, std::clamp<size_t>(step.block.device.memory.from(address).size(),
                                                 size, chunkBytes));
      // Those bytes are not claimed, and what a reduction reads is not before it is read.
      if (step.block.device.claims && (size != inside || combiner))
        return Step::meetsOtherBlock();
      TILECHECK_TRY(step.makeWritable(target));
      std::array<std::byte, chunkBytes> chunk;
      std::memcpy(chunk.data(), shared.bytes, size);
      for (uint32_t at = 0; combiner && at + elementBytes <= size; at += elementBytes) {
        uint64_t old = 0;
        uint64_t value = 0;
        std::memcpy(&old, target.bytes + at, elementBytes);
        std::memcpy(&value, &chunk[at], elementBytes);
        value = (*combiner)(old, value);
        std::memcpy(&chunk[at], &value, elementBytes);
      }
      std::memcpy(target.bytes + inside, chunk.data() + inside, size - inside);
      return step.store(target, std::span(chunk).first(inside));
    };
    return forEachChunk(box, "reads", put);
  }

private:
  static void roundToTf32(std::span<std::byte> values) {
    for (size_t at = 0; at < values.size(); at += sizeof(uint32_t)) {
      uint32_t bits = 0;
      std::memcpy(&bits, &values[at], sizeof bits);
      if ((bits & 0x7f800000) != 0x7f800000)
        bits = (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fff;
      std::memcpy(&values[at], &bits, sizeof bits);
    }
  }

  /// `visit` gets a chunk, its global address, and how many of its bytes lie within the tensor.
  Status forEachChunk(uint32_t box, std::string_view verb,
                      llvm::function_ref<Status(const Place &, uint64_t, uint32_t)> visit) {
    uint32_t rowBytes = map.box[0] * elementBytes;
    uint32_t pitch = map.swizzle == 0 ? rowBytes : chunkBytes << map.swizzle;
    int64_t tensorRowBytes = int64_t{map.sizes[0]} * elementBytes;
    for (uint64_t row = 0; row < bytes() / rowBytes; ++row) {
      uint64_t address = map.base;
      bool isInside = true;
      for (uint64_t axis = 1, rest = row; axis < map.rank(); rest /= map.box[axis++]) {
        int64_t index = corner[axis] + rest % map.box[axis];
        isInside &= index >= 0 && index < map.sizes[axis];
        address += index * map.strides[axis - 1];
      }
      for (uint32_t at = 0; at < rowBytes; at += chunkBytes) {
        int64_t column = corner[0] * elementBytes + at;
        int64_t left = isInside && column >= 0 ? tensorRowBytes - column : 0;
        Place shared = TILECHECK_GET(
            step.locate(Space::Shared, swizzle(box + row * pitch + at, chunkBytes << map.swizzle),
                        chunkBytes, chunkBytes, lane, verb));
        TILECHECK_TRY(visit(shared, address + column, std::clamp<int64_t>(left, 0, chunkBytes)));
      }
    }
    return {};
  }

  Step &step;
  unsigned lane;
  const TensorMap &map;
  std::span<const int64_t> corner;
  uint32_t elementBytes;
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
