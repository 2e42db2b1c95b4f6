#include "case/InlineBuffer.h"

#include "case/Number.h"
#include "case/TensorFile.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <cmath>
#include <numeric>
#include <random>

namespace tilecheck {
namespace {

using llvm::StringRef;

/// The standard fixes the numbers of std::mt19937_64, but not those of its distributions.
class Draws {
public:
  explicit Draws(uint64_t seed) : engine(seed) {}

  /// In [0, 1).
  double unit() { return static_cast<double>(engine() >> 11) * 0x1p-53; }

  uint64_t below(uint64_t bound) {
    uint64_t drawn = engine();
    while (drawn < -bound % bound)
      drawn = engine();
    return drawn % bound;
  }

  /// Kinderman and Monahan's ratio of uniforms. The value is one IEEE division; the logarithm,
  /// whose last bit differs between libraries, only decides whether to keep it.
  double normal() {
    while (true) {
      double u = 1 - unit();
      double x = 1.7156 * (unit() - 0.5) / u;
      if (x * x <= -4 * std::log(u))
        return x;
    }
  }

private:
  std::mt19937_64 engine;
};

template <typename... Words>
Failure bad(const Words &...words) {
  return badInput("", concat(words...));
}

/// The numbers of a list with commas. `seed=N` goes to `seed`, where one is allowed.
Result<std::vector<Number>> parseList(StringRef text, uint64_t *seed = nullptr) {
  llvm::SmallVector<StringRef> items;
  text.trim().split(items, ',');
  if (items.back().empty())
    items.pop_back();
  std::vector<Number> numbers;
  for (StringRef item : items) {
    auto [key, value] = item.split('=');
    if (seed && key.trim() == "seed" && !value.trim().getAsInteger(10, *seed))
      continue;
    std::optional<Number> number = parseNumber(item);
    if (!number)
      return bad("\"", printable(item.trim().take_front(40)), "\" is not a number");
    numbers.push_back(*number);
  }
  return numbers;
}

Result<Buffer> zeros(uint64_t size, const InlineBufferContext &context) {
  Buffer buffer{{}, context.type, context.isUnsigned, {static_cast<int64_t>(size)}};
  TILECHECK_TRY(allocate(buffer, ""));
  return buffer;
}

Result<Buffer> fill(uint64_t size, const InlineBufferContext &context,
                    llvm::function_ref<Number(int64_t)> valueAt) {
  Buffer buffer = TILECHECK_GET(zeros(size, context));
  size_t width = byteWidth(context.type);
  for (uint64_t index = 0; index < size; ++index) {
    uint64_t bits = TILECHECK_GET(encodeNumber(valueAt(static_cast<int64_t>(index)), context.type));
    std::memcpy(&buffer.bytes[index * width], &bits, width);
  }
  return buffer;
}

Result<Buffer> uniform(uint64_t size, double low, double high, Draws &draws,
                       const InlineBufferContext &context) {
  if (!(low < high) || !std::isfinite(high - low))
    return bad("uniform needs finite bounds, the lower one first");
  return fill(size, context, [&](int64_t) { return low + (high - low) * draws.unit(); });
}

/// `randint`, or `offsets`, whose draws are the steps from each element to the next, starting at 0.
Result<Buffer> integers(StringRef name, uint64_t size, const Number &first, const Number &second,
                        Draws &draws, const InlineBufferContext &context) {
  const auto *low = std::get_if<int64_t>(&first), *high = std::get_if<int64_t>(&second);
  if (!low || !high || *low >= *high)
    return bad(name.str(), " needs whole bounds below 2^63, the lower one first; the upper one is "
                           "never drawn");
  TILECHECK_TRY(encodeNumber(*low, context.type));
  TILECHECK_TRY(encodeNumber(*high - 1, context.type));
  uint64_t span = static_cast<uint64_t>(*high) - static_cast<uint64_t>(*low);
  uint64_t total = 0;
  bool isSummed = name == "offsets";
  return fill(size, context, [&](int64_t) {
    uint64_t drawn = *low + draws.below(span);
    return static_cast<int64_t>(isSummed ? std::exchange(total, total + drawn) : drawn);
  });
}

/// The numbers from 0, shuffled in groups, so that a longer buffer starts as a shorter one does.
Result<Buffer> distinct(uint64_t size, Draws &draws, const InlineBufferContext &context) {
  std::array<int64_t, 8> group{};
  return fill(size, context, [&](int64_t index) {
    size_t place = index % group.size();
    if (place == 0)
      std::iota(group.begin(), group.end(), index);
    std::swap(group[place], group[place + draws.below(group.size() - place)]);
    return group[place];
  });
}

Failure unknownForm() {
  return bad("give a .npy or .safetensors file, a list such as [1,2,3], or one of zeros(N), "
             "full(N,VALUE), iota(N), distinct(N), normal(N), uniform(N,LO,HI), "
             "randint(N,LO,HI) and offsets(N,LO,HI)");
}

Result<Buffer> distribution(StringRef name, StringRef list, const InlineBufferContext &context) {
  bool hasBounds = name == "uniform" || name == "randint" || name == "offsets";
  if (!hasBounds && !llvm::is_contained({"zeros", "full", "iota", "distinct", "normal"}, name))
    return unknownForm();
  uint64_t seed = context.defaultSeed;
  std::vector<Number> numbers = TILECHECK_GET(parseList(list, &seed));

  size_t needed = hasBounds ? 2 : name == "full";
  std::optional<uint64_t> size = context.defaultSize;
  if (numbers.size() == needed + 1) {
    const auto *given = std::get_if<int64_t>(&numbers.front());
    if (!given || *given < 0)
      return bad("the size must be a count of elements, not ", spell(numbers.front()));
    size = *given;
    numbers.erase(numbers.begin());
  }
  if (numbers.size() != needed || !size)
    return bad("write ", name.str(), "(N",
               hasBounds ? ",LO,HI"
               : needed  ? ",VALUE"
                         : "",
               "), with N the count of elements");

  Draws draws(seed);
  if (name == "iota")
    return fill(*size, context, [](int64_t index) { return index; });
  if (name == "zeros")
    return zeros(*size, context);
  if (name == "full")
    return fill(*size, context, [&](int64_t) { return numbers[0]; });
  if (name == "distinct")
    return distinct(*size, draws, context);
  if (name == "randint" || name == "offsets")
    return integers(name, *size, numbers[0], numbers[1], draws, context);
  if (!isFloat(context.type))
    return bad(name.str(), " gives fractions, but the elements are ", nameOf(context.type),
               "; use randint(N,LO,HI)");
  if (name == "uniform")
    return uniform(*size, toDouble(numbers[0]), toDouble(numbers[1]), draws, context);
  return fill(*size, context, [&](int64_t) { return draws.normal(); });
}

} // namespace

Result<Buffer> makeInlineBuffer(std::string_view text, const InlineBufferContext &context) {
  StringRef rest = StringRef(text).trim();
  if (rest.consume_front("[")) {
    if (!rest.consume_back("]"))
      return bad("the list has no closing bracket");
    std::vector<Number> values = TILECHECK_GET(parseList(rest));
    return fill(values.size(), context, [&](int64_t index) { return values[index]; });
  }
  auto [name, list] = rest.split('(');
  if (rest.contains('(') && !list.consume_back(")"))
    return unknownForm();
  return distribution(name.trim(), list, context);
}

} // namespace tilecheck
