#include "Generator.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/PhiloxRNGEngine.h>

#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <mutex>
#include <numbers>

namespace tilecheck::device {
namespace {

/// Philox makes four words at a time, and the offset counts words.
constexpr int64_t wordsPerCall = 4;
int64_t residentThreads = 0;

struct State {
  uint64_t seed = c10::default_rng_seed_val, offset = 0;
};

struct Philox final : c10::GeneratorImpl {
  State state;

  explicit Philox(c10::DeviceIndex index)
      : GeneratorImpl({c10::kCUDA, index}, c10::DispatchKeySet(c10::DispatchKey::CUDA)) {}

  void set_current_seed(uint64_t seed) override { state = {seed}; }
  uint64_t current_seed() const override { return state.seed; }
  uint64_t get_offset() const override { return state.offset; }
  void set_offset(uint64_t offset) override {
    TORCH_CHECK(offset % wordsPerCall == 0, "offset must be a multiple of 4");
    state.offset = offset;
  }
  uint64_t seed() override {
    state = {c10::detail::getNonDeterministicRandom(true)};
    return state.seed;
  }
  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    at::TensorBase bytes = at::detail::empty_cpu({sizeof(State)}, c10::kByte);
    std::memcpy(bytes.mutable_data_ptr(), &state, sizeof(State));
    return bytes.getIntrusivePtr();
  }
  void set_state(const c10::TensorImpl &bytes) override {
    at::detail::check_rng_state(bytes);
    TORCH_CHECK(bytes.numel() == sizeof(State), "RNG state is wrong size");
    std::memcpy(&state, bytes.data(), sizeof(State));
  }
  Philox *clone_impl() const override {
    auto *copy = new Philox(device().index());
    copy->state = state;
    return copy;
  }
};

/// Gives the state from before.
State advance(at::Generator generator, int64_t calls) {
  TORCH_CHECK(generator.device().is_cuda(),
              "Expected a 'cuda' device type for generator but found '", generator.device().type(),
              "'");
  std::scoped_lock lock(generator.mutex());
  State &state = generator.get<Philox>()->state;
  return std::exchange(state, {state.seed, state.offset + calls * wordsPerCall});
}

using Words = std::array<uint32_t, wordsPerCall>;

/// Each thread of a GPU has a sequence of its own. The four values that it makes of one call's
/// words lie a whole grid apart.
template <typename T>
void fillAsGrid(T *values, int64_t count, const at::Generator &generator, const auto &valuesOf) {
  constexpr int64_t block = 256;
  int64_t threads = std::min(residentThreads, (count + block - 1) / block * block);
  int64_t calls = (count - 1) / (threads * wordsPerCall) + 1;
  State state = advance(generator, calls);
  for (int64_t call = 0; call < calls; ++call) {
    int64_t first = call * threads * wordsPerCall;
    for (int64_t thread = 0; thread < std::min(threads, count - first); ++thread) {
      at::philox_engine engine(state.seed, thread, state.offset / wordsPerCall + call);
      std::array made = valuesOf(Words{engine(), engine(), engine(), engine()});
      for (int64_t word = 0; word < wordsPerCall; ++word)
        if (int64_t index = first + word * threads + thread; index < count)
          values[index] = made[word];
    }
  }
}

template <typename T>
bool fill(const at::Tensor &host, const at::Generator &generator, const auto &valuesOf) {
  if (!host.is_non_overlapping_and_dense() || host.numel() == 0)
    return false;
  constexpr c10::ScalarType type = c10::CppTypeToScalarType<T>::value;
  at::Tensor flat = host.as_strided({host.numel()}, {1});
  at::Tensor made =
      host.scalar_type() == type ? flat : at::Tensor(at::detail::empty_cpu({host.numel()}, type));
  fillAsGrid(made.mutable_data_ptr<T>(), made.numel(), generator, valuesOf);
  flat.copy_(made);
  return true;
}

bool isDrawnInF32(const at::Tensor &tensor) {
  c10::ScalarType type = tensor.scalar_type();
  return type == c10::kFloat || type == c10::kHalf || type == c10::kBFloat16;
}

/// In (0, `scale`].
float fractionOf(uint32_t word, double scale = 1) {
  double step = static_cast<float>(0x1p-32 * scale);
  return static_cast<float>(static_cast<float>(word) * step + step / 2);
}

} // namespace

at::Generator newGenerator(c10::DeviceIndex index) { return at::make_generator<Philox>(index); }

const at::Generator &defaultGenerator(c10::DeviceIndex index) {
  static auto &generators = *new std::map<c10::DeviceIndex, at::Generator>;
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  at::Generator &generator = generators[index];
  if (!generator.defined())
    (generator = newGenerator(index)).seed();
  return generator;
}

void setResidentThreads(int64_t count) { residentThreads = count; }

at::Generator drawOnHost(const at::Generator &generator) {
  State state = advance(generator, 1);
  at::philox_engine source(state.seed, 0, state.offset / wordsPerCall);
  // A seed would set only 32 bits of the CPU's state, and two operators would soon draw the same.
  at::mt19937 engine;
  at::mt19937_data_pod data = engine.data();
  for (uint32_t &word : data.state_)
    word = source();
  engine.set_data(data);
  at::Generator host = at::detail::createCPUGenerator();
  host.get<at::CPUGeneratorImpl>()->set_engine(engine);
  return host;
}

bool fillUniform(const at::Tensor &host, double from, double to, const at::Generator &generator) {
  if (!isDrawnInF32(host) || !(from <= to))
    return false;
  auto rounded = [type = host.scalar_type()](double value) -> float {
    auto single = static_cast<float>(value);
    return type == c10::kHalf       ? static_cast<float>(c10::Half(single))
           : type == c10::kBFloat16 ? static_cast<float>(c10::BFloat16(single))
                                    : single;
  };
  float low = rounded(from), high = rounded(to);
  double range = rounded(high - low);
  if (!std::isfinite(range))
    return false;
  return fill<float>(host, generator, [&](Words words) {
    std::array<float, wordsPerCall> values{};
    for (size_t i = 0; i < values.size(); ++i) {
      float value = rounded(fractionOf(words[i]) * range + low);
      values[i] = value == high ? low : value;
    }
    return values;
  });
}

bool fillNormal(const at::Tensor &host, double mean, double std, const at::Generator &generator) {
  auto shift = static_cast<float>(mean), scale = static_cast<float>(std);
  if (!isDrawnInF32(host) || !(std >= 0))
    return false;
  return fill<float>(host, generator, [&](Words words) {
    std::array<float, wordsPerCall> values{};
    for (size_t i = 0; i < values.size(); i += 2) {
      float radius = std::sqrt(-2 * std::log(fractionOf(words[i])));
      float angle = fractionOf(words[i + 1], 2 * std::numbers::pi);
      values[i] = radius * std::sin(angle) * scale + shift;
      values[i + 1] = radius * std::cos(angle) * scale + shift;
    }
    return values;
  });
}

bool fillIntegers(const at::Tensor &host, int64_t from, int64_t to,
                  const at::Generator &generator) {
  // A GPU takes two words for each number of a wider range.
  constexpr uint64_t widestRange = uint64_t{1} << 28;
  uint64_t range = static_cast<uint64_t>(to) - from;
  if (from >= to || range >= widestRange)
    return false;
  // The CPU's operator refuses bounds that the type cannot hold.
  host.new_empty({1}).random_(from, to, at::detail::createCPUGenerator());
  return fill<int64_t>(host, generator, [&](Words words) {
    std::array<int64_t, wordsPerCall> values{};
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = from + static_cast<int64_t>(words[i] % range);
    return values;
  });
}

} // namespace tilecheck::device
