#include "emulator/ptx/Estimates.h"
#include "emulator/ptx/rows/Lowering.h"
#include "support/Assert.h"

namespace tilecheck::emulator::ptx {
namespace {

using Value = Lowering::Value;

constexpr uint32_t temporaryCount = 20;

Value upperHalf(Lowering &lowering, Value pair) {
  return lowering.apply([](uint64_t a) -> uint32_t { return a >> 32; }, pair);
}

} // namespace

Lowering::Lowering(RowCode &code, std::span<const uint8_t> widths) : code(code), widths(widths) {
  code.count = widths.size() + temporaryCount;
}

Value Lowering::emit(RowOp::Loop loop, std::array<Value, 3> sources) {
  TILECHECK_ASSERT(nextTemporary < widths.size() + temporaryCount);
  code.ops.push_back({loop, operation, nextTemporary, sources});
  lastResult = nextTemporary;
  return nextTemporary++;
}

void Lowering::emitEffect(RowOp::Loop loop) {
  code.ops.push_back({loop, operation});
  lastResult.reset();
}

Value Lowering::constant(uint64_t bits) {
  auto [known, isNew] = constants.try_emplace(bits, code.count);
  if (isNew) {
    code.constants.push_back(bits);
    ++code.count;
  }
  return known->second;
}

Value Lowering::field(Value word, unsigned offset, unsigned width, bool isSigned) {
  if (width == 32)
    return word;
  Value up = constant(32 - offset - width);
  Value down = constant(32 - width);
  if (isSigned)
    return apply(
        [](uint32_t a, uint32_t l, uint32_t r) { return static_cast<int32_t>(a << l) >> r; }, word,
        up, down);
  return apply([](uint32_t a, uint32_t l, uint32_t r) { return a << l >> r; }, word, up, down);
}

Value Lowering::widen(Value word, bool isSigned) {
  return isSigned ? apply([](int32_t a) { return int64_t{a}; }, word)
                  : apply([](uint32_t a) { return uint64_t{a}; }, word);
}

Value Lowering::read(const Operand &operand) {
  unsigned width = operand.type.width();
  // As a predicate is held, true is all ones.
  uint64_t bits = width == 1 ? -(operand.constant & 1) : operand.type.extend(operand.constant);
  if (!operand.isRegister())
    return constant(bits);
  Value value = operand.offset >= 32 ? upperHalf(*this, operand.index) : operand.index;
  if (width != 1 && width < 32)
    value = field(value, operand.offset % 32, width, operand.type.isSigned);
  if (bits == 0)
    return value;
  return width == 64 ? apply([](uint64_t a, uint64_t b) { return a ^ b; }, value, constant(bits))
                     : apply([](uint32_t a, uint32_t b) { return a ^ b; }, value, constant(bits));
}

Value Lowering::source(size_t position) {
  return position < operation->sourceCount ? read(operation->sources()[position]) : constant(0);
}

Value Lowering::copy(Value value, unsigned width) {
  return width == 64 ? apply([](uint64_t a) { return a; }, value)
                     : apply([](uint32_t a) { return a; }, value);
}

Value Lowering::choose(Value predicate, Value yes, Value no, unsigned width) {
  if (width == 1)
    return apply([](uint32_t p, uint32_t a, uint32_t b) { return (p & a) | (~p & b); }, predicate,
                 yes, no);
  if (width == 64)
    return apply([](bool p, uint64_t a, uint64_t b) { return p ? a : b; }, predicate, yes, no);
  return apply([](bool p, uint32_t a, uint32_t b) { return p ? a : b; }, predicate, yes, no);
}

void Lowering::write(Value value) {
  const Operand &destination = operation->destination;
  Type type = operation->type;
  unsigned width = destination.type.width();
  unsigned whole = widths[destination.index];
  if (width > type.width())
    value = field(value, 0, type.width(), type.isSigned);
  if (width > type.width() && width == 64)
    value = widen(value, type.isSigned);
  if (width < whole) {
    bool isUpper = destination.offset >= 32;
    Value word = isUpper ? upperHalf(*this, destination.index) : destination.index;
    if (unsigned offset = destination.offset % 32; width < 32) {
      if (offset != 0)
        value = apply([](uint32_t a, uint32_t n) { return a << n; }, value, constant(offset));
      value = choose(constant(zeroExtend(~uint64_t{0}, width) << offset), value, word, 1);
    }
    auto join = [](uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; };
    if (whole == 64)
      value = isUpper ? apply(join, destination.index, value)
                      : apply(join, value, upperHalf(*this, destination.index));
  }
  if (operation->guard)
    value = choose(read(*operation->guard), value, destination.index, whole);
  if (value != lastResult)
    copy(value, whole);
  using enum RowOp::Target;
  code.ops.back().result = destination.index;
  code.ops.back().target = whole == 1 ? Predicate : whole == 64 ? DoubleWord : Word;
}

void Lowering::computeInGeneral(const RowOp &op, Row *rows) {
  Registers registers(rows, op.registerCount);
  const Operation &operation = *op.operation;
  std::array<WarpRegister, maxSources> values;
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = i < operation.sourceCount ? registers.read(operation.sources()[i]) : WarpRegister{};
  WarpRegister results;
  if (isEstimate(operation))
    results = estimate(operation, values[0]);
  else
    compute(operation, {values[0].data(), values[1].data(), values[2].data(), values[3].data()},
            results);
  registers.write({operation.type, op.result}, results, allLanes);
}

void Lowering::add(const Operation &next) {
  operation = &next;
  nextTemporary = widths.size();
  lastResult.reset();
  size_t first = code.ops.size();
  std::optional<Value> value;
  if (next.opcode == Opcode::Move)
    value = source(0);
  else if (next.opcode == Opcode::Select)
    value = choose(source(2), source(0), source(1), next.type.width());
  else if (next.type.isFloat() || next.sourceType().isFloat())
    value = lowerOnFloats(*this);
  else
    value = lowerOnIntegers(*this);
  if (!value) {
    code.ops.resize(first);
    nextTemporary = widths.size();
    value = emit(computeInGeneral);
  }
  write(*value);
}

RowCode::RowCode(std::vector<Operation> given, std::span<const uint8_t> widths)
    : operations(std::move(given)), starts{0} {
  Lowering lowering(*this, widths);
  for (const Operation &operation : operations) {
    lowering.add(operation);
    starts.push_back(ops.size());
  }
  for (RowOp &op : ops)
    op.registerCount = count;
}

void RowCode::runMasked(std::span<const RowOp> part, Registers registers, uint32_t active) {
  inVectors([&, registers, active] {
    using enum RowOp::Target;
    for (const RowOp &op : part) {
      if (op.target == Temporary) {
        op.loop(op, &registers.low(0));
        continue;
      }
      Row &low = registers.low(op.result);
      Row &high = registers.high(op.result);
      Row lowBefore = low;
      Row highBefore = op.target == DoubleWord ? high : low;
      op.loop(op, &registers.low(0));
      if (op.target == Predicate)
        registers.writePredicate(op.result, lowBefore[0], ~active);
      else
        setLanes(low, ~active, [&](unsigned lane) { return lowBefore[lane]; });
      if (op.target == DoubleWord)
        setLanes(high, ~active, [&](unsigned lane) { return highBefore[lane]; });
    }
  });
}

} // namespace tilecheck::emulator::ptx
