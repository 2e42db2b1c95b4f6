// Between f32 and the narrower formats, for a whole vector.
#pragma once

#include "emulator/amdgcn/Vector.h"
#include "support/FloatFormat.h"

namespace tilecheck::emulator::amdgcn {

/// From the low bits of each lane, whose other bits may be anything, to an f32.
void widen(Vector &lanes, Scalar format);
/// With `saturates`, an overflow gives the largest number. For fp8 and fp4 an infinity does too.
void narrow(Vector &lanes, Scalar format, Rounding rounding, bool saturates);

/// Zero for a subnormal number, with its sign.
template <typename Float>
Float flushed(Float value, Float smallest = std::numeric_limits<Float>::min()) {
  return std::abs(value) < smallest ? std::copysign(Float{0}, value) : value;
}

} // namespace tilecheck::emulator::amdgcn
