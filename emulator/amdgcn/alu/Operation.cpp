#include "emulator/amdgcn/alu/Operation.h"

#include "emulator/amdgcn/Floats.h"

#include <cfenv>

namespace tilecheck::emulator::amdgcn {
namespace {

constexpr size_t maxSourceVectors = 8;
/// Two words and a flag.
constexpr size_t maxResultVectors = 3;

constexpr unsigned wordsOf(Scalar type) {
  return type == Scalar::I64 || type == Scalar::F64 ? 2 : 1;
}
constexpr bool isNarrowFloat(Scalar type) { return isFloat(type) && type < Scalar::F32; }
/// Whether the MODE register says how to round it, and what becomes of its subnormal numbers.
constexpr bool followsMode(Scalar type) { return type == Scalar::F16 || type >= Scalar::F32; }

/// `words` hold an f64, or an f32 in place of any other type.
template <typename Change>
void changeFloats(Vector *words, Scalar type, Change change) {
  std::array vectors{words, words + 1};
  auto run = [&]<typename Float>() {
    forWave([&](unsigned lane) {
      loop::write(vectors.data(), lane, change(loop::read<Float>(vectors.data(), lane)));
    });
  };
  type == Scalar::F64 ? run.template operator()<double>() : run.template operator()<float>();
}

void flush(Vector *words, Scalar type) {
  changeFloats(words, type, [smallest = smallestNormal(type)]<typename Float>(Float value) {
    return flushed<Float>(value, smallest);
  });
}

/// Has the host round as a wave does, while it lasts.
class HostRounding {
public:
  explicit HostRounding(Rounding rounding) {
    std::fesetround(rounding == Rounding::Up           ? FE_UPWARD
                    : rounding == Rounding::Down       ? FE_DOWNWARD
                    : rounding == Rounding::TowardZero ? FE_TOWARDZERO
                                                       : FE_TONEAREST);
  }
  HostRounding(const HostRounding &) = delete;
  ~HostRounding() { std::fesetround(FE_TONEAREST); }
};

class Execution {
public:
  Execution(const Operation &operation, Wave &wave)
      : operation(operation), wave(wave), lanes(wave.exec()) {}

  void run() {
    const Operation::Part &first = operation.parts.front();
    if (operation.dpp)
      lanes = operation.dpp->writtenLanes(lanes);
    fetch(first);
    if (lanes == wholeWave && isDirect(first.destination)) {
      Vector *words = &wave.vectors[first.destination.operand.index];
      std::array<Vector *, 2> places{words, words + 1};
      return operation.loop(sources.data(), places.data());
    }
    std::array<std::array<Vector, maxResultVectors>, 2> results;
    for (size_t i = 0; i < operation.parts.size(); ++i) {
      if (i != 0)
        fetch(operation.parts[i]);
      compute(operation.parts[i].destination, results[i].data());
    }
    for (size_t i = 0; i < operation.parts.size(); ++i)
      if (operation.parts[i].destination.operand.isVector())
        place(operation.parts[i].destination, results[i].data());
    if (!operation.mask.isScalar())
      return;
    const Vector &flags = results[0][first.destination.operand.count];
    uint64_t mask = lanes & maskWhere([&](unsigned lane) { return flags[lane] != 0; });
    wave.write(operation.mask, mask);
    if (operation.setsExec)
      wave.setPair(execRegister, mask);
  }

private:
  bool isDirect(const Destination &destination) const {
    return operation.parts.size() == 1 && !operation.mask.isScalar() && !operation.clamps &&
           destination.field.width == 32 && destination.type != Scalar::I16 &&
           !isNarrowFloat(destination.type) && (wave.mode.isUsual() || !isFloat(destination.type));
  }

  void fetch(const Operation::Part &part) {
    size_t next = 0;
    for (const Source &source : part.sources) {
      unsigned words = wordsOf(source.type);
      for (unsigned word = 0; word < words; ++word)
        sources[next + word] = &read(source, word, spare[next + word]);
      for (unsigned word = 0; operation.dpp && next == 0 && word < words; ++word) {
        operation.dpp->permute(*sources[word], wave.exec(), spare[word]);
        sources[word] = &spare[word];
      }
      if (bool flushes = followsMode(source.type) && wave.mode.flushesSources(source.type);
          flushes || !source.isPlain)
        convert(source, next, flushes);
      next += words;
    }
  }

  const Vector &read(const Source &source, unsigned word, Vector &room) const {
    if (source.operand.isVector())
      return wave.vectors[source.operand.index + word];
    uint64_t bits = wave.read(source.operand);
    if (source.type == Scalar::I1) {
      room.fill(0);
      setLanes(room, bits, [](unsigned) { return 1; });
    } else {
      room.fill(bits >> 32 * word);
    }
    return room;
  }

  void convert(const Source &source, size_t first, bool flushes) {
    size_t last = first + wordsOf(source.type) - 1;
    if (last != first)
      spare[first] = *sources[first];
    forWave([=, &from = *sources[last], &to = spare[last], shift = uint32_t{source.shift},
             mask = source.mask, sign = source.sign, kept = source.kept,
             flipped = source.flipped](unsigned lane) {
      to[lane] = ((((from[lane] >> shift & mask) ^ sign) - sign) & kept) ^ flipped;
    });
    sources[first] = &spare[first];
    sources[last] = &spare[last];
    if (isNarrowFloat(source.type))
      widen(spare[first], source.type);
    if (flushes)
      flush(&spare[first], source.type);
  }

  void compute(const Destination &destination, Vector *results) const {
    Scalar type = destination.type;
    const Mode &mode = wave.mode;
    Rounding rounding = destination.rounding.value_or(followsMode(type) ? mode.roundingOf(type)
                                                                        : Rounding::NearestEven);
    std::array places{results, results + 1, results + 2};
    if (rounding == Rounding::NearestEven) {
      operation.loop(sources.data(), places.data());
    } else {
      HostRounding host(rounding);
      operation.loop(sources.data(), places.data());
    }
    if (operation.clamps)
      changeFloats(results, type, []<typename Float>(Float value) {
        return value > 0 ? std::min<Float>(value, 1) : 0;
      });
    if (followsMode(type) && mode.flushesResults(type))
      flush(results, type);
    if (isNarrowFloat(type))
      narrow(*results, type, rounding, mode.saturates() && type != Scalar::BF16);
  }

  void place(const Destination &destination, const Vector *results) const {
    Vector *words = &wave.vectors[destination.operand.index];
    if (wordsOf(destination.type) == 2)
      setLanes(words[1], lanes, [&](unsigned lane) { return results[1][lane]; });
    Field field = destination.field;
    uint32_t mask = field.mask() & (destination.type == Scalar::I16 ? 0xffff : ~uint32_t{0});
    uint32_t sign = destination.rest == Destination::Rest::Sign ? field.mask() / 2 + 1 : 0;
    uint32_t kept =
        destination.rest == Destination::Rest::Kept ? ~(field.mask() << field.shift) : 0;
    setLanes(words[0], lanes, [=, shift = uint32_t{field.shift}](unsigned lane) {
      return (((results[0][lane] & mask) ^ sign) - sign) << shift | (words[0][lane] & kept);
    });
  }

  const Operation &operation;
  Wave &wave;
  uint64_t lanes;
  std::array<const Vector *, maxSourceVectors> sources;
  std::array<Vector, maxSourceVectors> spare;
};

} // namespace

Source::Source(const Operand &operand, Scalar type, Field field, bool isSigned)
    : operand(operand), type(type), shift(field.shift) {
  unsigned width = type == Scalar::I1 ? 32 : std::min(bitWidth(type), 32U);
  bool extends = field.width < width ? operand.extendsSign : isSigned && width < 32;
  mask = field.mask() & zeroExtend(~uint32_t{0}, width);
  sign = extends ? mask / 2 + 1 : 0;
  uint32_t top = uint32_t{1} << (width - 1);
  kept = (isSigned ? ~uint32_t{0} : top | (top - 1)) & ~(operand.isAbsolute ? top : 0);
  flipped = operand.negates ? top : 0;
  isPlain = (mask & kept) == ~uint32_t{0} && flipped == 0;
}

Action actionOf(Operation operation) {
  return [operation = std::move(operation)](Wave &wave) {
    Execution execution(operation, wave);
    inVectors([&execution] { execution.run(); });
  };
}

} // namespace tilecheck::emulator::amdgcn
