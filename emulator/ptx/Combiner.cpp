#include "emulator/ptx/Combiner.h"

#include "emulator/ptx/lanes/Form.h"
#include "support/Assert.h"
#include "support/Text.h"

#include <cstring>

namespace tilecheck::emulator::ptx {
namespace {

// The registers of `Combiner::onWords`.
enum : uint8_t { Old, Value, Combined };
constexpr uint32_t maxRegisters = 40;

uint64_t readBits(const std::byte *bytes, uint32_t size) {
  auto read = [&](auto bits) -> uint64_t {
    std::memcpy(&bits, bytes, sizeof bits);
    return bits;
  };
  return size == 4   ? read(uint32_t{})
         : size == 2 ? read(uint16_t{})
         : size == 8 ? read(uint64_t{})
                     : read(uint8_t{});
}

std::shared_ptr<const RowCode> lowerOnWords(Operation operation) {
  std::vector<Operation> parts;
  for (uint8_t offset = 0; offset < 32; offset += operation.type.width()) {
    operation.sourceStorage = {{{operation.type, Old, offset}, {operation.type, Value, offset}}};
    operation.destination = {operation.type, Combined, offset};
    parts.push_back(operation);
  }
  auto code = std::make_shared<RowCode>(std::move(parts), std::array<uint8_t, 3>{32, 32, 32});
  TILECHECK_ASSERT(code->registerCount() <= maxRegisters);
  return code;
}

} // namespace

std::optional<Combiner> Combiner::find(std::string_view name, std::string_view type, bool flushes) {
  Combiner combiner;
  std::optional<PackedType> packed = findType(type);
  if (!packed)
    return std::nullopt;
  combiner.operation.type = packed->element;
  combiner.count = packed->count;
  if (name == "exch" || name == "cas") {
    combiner.kind = Kind::Exchange;
    return combiner;
  }
  if (name == "inc" || name == "dec") {
    combiner.kind = name == "inc" ? Kind::Increment : Kind::Decrement;
    return type == "u32" ? std::optional(combiner) : std::nullopt;
  }
  std::optional<Form> form = findForm(concat(name, flushes && type == "f32" ? ".ftz." : ".", type));
  if (!form)
    return std::nullopt;
  combiner.operation = form->operation;
  combiner.operation.type = packed->element;
  combiner.operation.addSource({packed->element});
  combiner.operation.addSource({packed->element});
  if (unsigned width = packed->element.width(); width == 16 || width == 32)
    combiner.onWords = lowerOnWords(combiner.operation);
  return combiner;
}

uint64_t Combiner::operator()(uint64_t old, uint64_t value) const {
  switch (kind) {
  case Kind::Exchange: return value;
  case Kind::Increment: return old >= value ? 0 : old + 1;
  case Kind::Decrement: return old == 0 || old > value ? value : old - 1;
  case Kind::PerLane: break;
  }
  Type type = operation.type;
  uint64_t all = 0;
  for (unsigned shift = 0; shift < count * type.width(); shift += type.width()) {
    uint64_t a = type.extend(old >> shift);
    uint64_t b = type.extend(value >> shift);
    uint64_t none = 0;
    uint64_t result = 0;
    compute(operation, {&a, &b, &none, &none}, {&result, 1});
    all |= zeroExtend(result, type.width()) << shift;
  }
  return all;
}

bool Combiner::commutes() const {
  return kind == Kind::PerLane && !(operation.type.isFloat() && operation.opcode == Opcode::Add);
}

void Combiner::combine(const std::byte *olds, const std::byte *values, std::byte *results,
                       size_t size) const {
  size_t at = 0;
  if (onWords) {
    std::array<Row, 2 * maxRegisters> storage;
    Registers registers(storage.data(), onWords->registerCount());
    inVectors([&] {
      onWords->setConstants(registers);
      registers.low(Combined) = {};
      for (size_t bytes = 0; at < size; at += bytes) {
        bytes = std::min(size - at, sizeof(Row));
        if (bytes < sizeof(Row))
          registers.low(Old) = registers.low(Value) = {};
        auto copy = [&](void *to, const void *from) {
          bytes == sizeof(Row) ? std::memcpy(to, from, sizeof(Row)) : std::memcpy(to, from, bytes);
        };
        copy(&registers.low(Old), olds + at);
        copy(&registers.low(Value), values + at);
        onWords->run(0, 32 / operation.type.width(), registers, allLanes);
        copy(results + at, &registers.low(Combined));
      }
    });
  }
  for (uint32_t bytes = elementBytes(); at < size; at += bytes) {
    uint64_t result = (*this)(readBits(olds + at, bytes), readBits(values + at, bytes));
    std::memcpy(results + at, &result, bytes);
  }
}

/// The lanes must have different places.
Change Combiner::updateAtOnce(const Places &places, const std::byte *values,
                              LaneBytes &olds) const {
  LaneBytes combined;
  uint32_t rowCount = places.rowCount();
  if (places.lanes != allLanes)
    std::fill_n(olds.rows.begin(), rowCount, Row{});
  places.load(olds.data(), places.size);
  combine(olds.data(), values, combined.data(), warpSize * places.size);
  places.store(combined.data());

  Change change = Change::None;
  uint32_t size = elementBytes();
  for (unsigned lane : Lanes(places.lanes))
    for (uint32_t at = lane * places.size; at < (lane + 1) * places.size; at += size) {
      uint64_t value = readBits(combined.data() + at, size);
      if (value != readBits(olds.data() + at, size)) {
        if (value != 0)
          return Change::Any;
        change = Change::OnlyToZero;
      }
    }
  return change;
}

Change Combiner::update(const Places &places, const std::byte *values, LaneBytes &olds,
                        const WarpRegister *expected) const {
  Change change = Change::None;
  uint32_t rest = places.lanes;
  if (onWords && !places.isUniform) {
    Places firsts = places;
    firsts.keep(places.lastAtEachPlace(warpSize - 1));
    change = updateAtOnce(firsts, values, olds);
    rest &= ~firsts.lanes;
  }
  uint32_t size = elementBytes();
  for (unsigned lane : Lanes(rest))
    for (uint32_t part = 0; part < places.size; part += size) {
      std::byte *bytes = places[lane].bytes + part;
      uint32_t at = lane * places.size + part;
      uint64_t old = readBits(bytes, size);
      std::memcpy(olds.data() + at, &old, size);
      uint64_t value = zeroExtend((*this)(old, readBits(values + at, size)), 8 * size);
      if (value == old || (expected && zeroExtend((*expected)[lane], 8 * size) != old))
        continue;
      std::memcpy(bytes, &value, size);
      change = std::max(change, value == 0 ? Change::OnlyToZero : Change::Any);
    }
  return change;
}

} // namespace tilecheck::emulator::ptx
