#include "emulator/amdgcn/Floats.h"

namespace tilecheck::emulator::amdgcn {
namespace {

template <typename Packed>
void widenFrom(Vector &lanes, Scalar format) {
  VectorOf<Packed> packed;
  VectorOf<float> wide;
  inVectors([&] { forWave([&](unsigned lane) { packed[lane] = lanes[lane]; }); });
  widenFloats(packed.data(), wide.data(), waveSize, format);
  inVectors([&] { lanes = std::bit_cast<Vector>(wide); });
}

template <typename Packed>
void narrowTo(const VectorOf<float> &rounded, Vector &lanes, Scalar format) {
  VectorOf<Packed> packed;
  narrowFloats(rounded.data(), packed.data(), waveSize, format);
  inVectors([&] { forWave([&](unsigned lane) { lanes[lane] = packed[lane]; }); });
}

} // namespace

void widen(Vector &lanes, Scalar format) {
  if (bitWidth(format) == 16)
    widenFrom<uint16_t>(lanes, format);
  else
    widenFrom<uint8_t>(lanes, format);
}

void narrow(Vector &lanes, Scalar format, Rounding rounding, bool saturates) {
  VectorOf<float> values;
  inVectors([&] {
    values = std::bit_cast<VectorOf<float>>(lanes);
    if (!saturates)
      return;
    auto max = static_cast<float>(formatOf(format).max);
    float last = bitWidth(format) == 16 ? std::numeric_limits<float>::max() : INFINITY;
    forWave([&](unsigned lane) {
      float size = std::abs(values[lane]);
      values[lane] = size > max && size <= last ? std::copysign(max, values[lane]) : values[lane];
    });
  });
  if (rounding == Rounding::NearestEven)
    roundFloats(values.data(), waveSize, format);
  else
    for (float &value : values)
      value = roundTo(value, format, rounding);
  if (bitWidth(format) == 16)
    narrowTo<uint16_t>(values, lanes, format);
  else
    narrowTo<uint8_t>(values, lanes, format);
}

} // namespace tilecheck::emulator::amdgcn
