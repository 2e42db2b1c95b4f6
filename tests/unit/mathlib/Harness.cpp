#include "tests/unit/mathlib/Harness.h"

#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstring>
#include <stdexcept>

namespace tilecheck::test {
namespace {

using llvm::StringRef;

size_t laneBytes(Scalar type) { return bitWidth(type) == 64 ? 8 : 4; }

std::vector<uint64_t> toTile(const Bits &lanes, Scalar type) {
  std::vector<uint64_t> tile(lanes.size());
  for (size_t i = 0; i < lanes.size(); ++i) {
    char *place = reinterpret_cast<char *>(tile.data()) + i * laneBytes(type);
    int64_t extended = signExtend(lanes[i], bitWidth(type));
    float wide = 0;
    bool isNarrowFloat = isFloat(type) && type != Scalar::F64;
    if (isNarrowFloat)
      widenFloats(&lanes[i], &wide, 1, type);
    std::memcpy(place, isNarrowFloat ? static_cast<void *>(&wide) : &extended, laneBytes(type));
  }
  return tile;
}

Bits fromTile(const std::vector<uint64_t> &tile, Scalar type) {
  Bits lanes(tile.size());
  for (size_t i = 0; i < lanes.size(); ++i) {
    uint64_t raw = 0;
    std::memcpy(&raw, reinterpret_cast<const char *>(tile.data()) + i * laneBytes(type),
                laneBytes(type));
    auto wide = std::bit_cast<float>(static_cast<uint32_t>(raw));
    if (isFloat(type) && type != Scalar::F64)
      narrowFloats(&wide, &lanes[i], 1, type);
    else
      lanes[i] = zeroExtend(raw, bitWidth(type));
  }
  if (size_t size = lanes.size() * laneBytes(type);
      std::memcmp(toTile(lanes, type).data(), tile.data(), size) != 0)
    throw std::runtime_error(concat("a result is not laid out as a lane of ", nameOf(type)));
  return lanes;
}

Subject subjectOf(const Result<std::shared_ptr<const LaneFunction>> &function,
                  const Types &operands, const Types &results) {
  if (!function)
    throw std::runtime_error(function.failure().message);
  return {*function, operands, results};
}

std::unique_ptr<llvm::MemoryBuffer> readRecorded(std::string_view name) {
  const char *folder = std::getenv("TILECHECK_HARDWARE_RECORDING");
  std::string path = concat(folder != nullptr ? folder : HARDWARE_SAMPLE, "/", name);
  auto file = llvm::MemoryBuffer::getFile(path, false, false);
  if (!file)
    throw std::runtime_error("cannot read " + path);
  return std::move(*file);
}

void readPlaces(StringRef field, StringRef values, Types &types, std::vector<const char *> &bytes) {
  for (StringRef place : llvm::split(field, ' ')) {
    auto [name, offset] = place.split('@');
    auto type = Scalar::I1;
    while (StringRef(nameOf(type)) != name)
      type = static_cast<Scalar>(static_cast<int>(type) + 1);
    types.push_back(type);
    bytes.push_back(values.data() + std::stoull(offset.str()));
  }
}

std::vector<Bits> unpack(const std::vector<const char *> &bytes, const Types &types, size_t lanes) {
  std::vector<Bits> arrays(types.size(), Bits(lanes));
  for (size_t i = 0; i < types.size(); ++i)
    for (size_t lane = 0; lane < lanes; ++lane)
      std::memcpy(&arrays[i][lane], bytes[i] + lane * byteWidth(types[i]), byteWidth(types[i]));
  return arrays;
}

} // namespace

std::vector<Bits> Subject::evaluateArrays(const std::vector<Bits> &arrays, size_t lanes) const {
  std::vector<std::vector<uint64_t>> inputs(operands.size());
  std::vector<const void *> from(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    inputs[i] = toTile(arrays[i], operands[i]);
    from[i] = inputs[i].data();
  }
  std::vector<Bits> outputs(results.size(), Bits(lanes));
  std::vector<void *> to(results.size());
  for (size_t i = 0; i < results.size(); ++i)
    to[i] = outputs[i].data();
  if (!function->evaluate(from, to, lanes))
    throw std::runtime_error("a loop did not end");
  for (size_t i = 0; i < results.size(); ++i)
    outputs[i] = fromTile(outputs[i], results[i]);
  return outputs;
}

Bits Subject::evaluate(const Bits &values) const {
  unsigned pack = function->pack();
  std::vector<Bits> arrays(operands.size());
  for (size_t i = 0; i < values.size(); ++i)
    arrays[i / pack].push_back(values[i]);
  return gather(evaluateArrays(arrays, pack), 0, pack);
}

std::vector<Legal> Subject::bound(const std::vector<Legal> &values) const {
  std::vector<Legal> bounds(results.size() * function->pack());
  function->bound(values, bounds);
  return bounds;
}

std::vector<Legal> Subject::boundAt(const Bits &values) const {
  std::vector<Legal> points(values.size());
  for (size_t i = 0; i < values.size(); ++i)
    points[i] = legalPoint(values[i], operandType(i));
  return bound(points);
}

Subject library(std::string_view name, const Types &operands, Scalar result) {
  return subjectOf(findLibraryFunction(name, operands, result), operands, {result});
}

Subject assembly(std::string_view text, std::string_view constraints, const Types &operands,
                 const Types &results, unsigned pack) {
  return subjectOf(compileInlineAssembly(text, constraints, pack, operands, results), operands,
                   results);
}

bool allows(const Legal &legal, uint64_t bits, Scalar type) {
  return isFloat(type) ? std::get<Interval>(legal).contains(decodeFloat(bits, type))
                       : std::get<IntRange>(legal).contains(signExtend(bits, bitWidth(type)));
}

std::string show(uint64_t bits, Scalar type) {
  std::string hex = "0x" + llvm::utohexstr(bits);
  return isFloat(type) ? concat(decodeFloat(bits, type), "(", hex, ")") : hex;
}

std::string show(const Legal &legal) {
  if (const auto *x = std::get_if<Interval>(&legal))
    return concat("[", x->lo, ", ", x->hi, "]", x->mayBeNaN ? " or NaN" : "");
  const auto &x = std::get<IntRange>(legal);
  return concat("[", x.lo, ", ", x.hi, "] with unknown bits 0x", llvm::utohexstr(x.unknown));
}

bool Probe::isConversion() const {
  return text == "arith.truncf" || text.starts_with("tt.fp_to_fp");
}

Subject Probe::subject() const {
  return constraints.empty() ? library(text, operandTypes, resultTypes[0])
                             : assembly(text, constraints, operandTypes, resultTypes, pack);
}

std::vector<Bits> Probe::operands() const { return unpack(operandBytes, operandTypes, lanes); }
std::vector<Bits> Probe::results() const { return unpack(resultBytes, resultTypes, lanes); }

const std::vector<Probe> &recordedProbes() {
  static const std::unique_ptr<llvm::MemoryBuffer> values = readRecorded("values.bin");
  static const std::vector<Probe> probes = [] {
    std::unique_ptr<llvm::MemoryBuffer> index = readRecorded("index.tsv");
    auto [heading, rest] = index->getBuffer().trim().split('\n');
    std::vector<Probe> all;
    for (StringRef line : llvm::split(rest, '\n')) {
      llvm::SmallVector<StringRef> fields;
      line.rtrim().split(fields, '\t');
      Probe &probe = all.emplace_back(Probe{fields[4].str(), fields[3].str(),
                                            static_cast<unsigned>(std::stoi(fields[2].str()))});
      readPlaces(fields[0], values->getBuffer(), probe.resultTypes, probe.resultBytes);
      readPlaces(fields[1], values->getBuffer(), probe.operandTypes, probe.operandBytes);
      probe.lanes = std::stoull(heading.str());
    }
    return all;
  }();
  return probes;
}

Bits gather(const std::vector<Bits> &arrays, size_t first, unsigned pack) {
  Bits values;
  for (const Bits &array : arrays)
    for (size_t lane = first; lane < first + pack; ++lane)
      values.push_back(array[lane]);
  return values;
}

} // namespace tilecheck::test
