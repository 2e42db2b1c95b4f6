// Arrays of f16, through the host's own instructions. Those change the payloads of NaNs.
#pragma once

#include <cstddef>

namespace tilecheck {

// Each takes whole vectors from the start, up to the first that has a NaN, and gives how many
// values it has done. That is none on a host without the instructions.
size_t widenHalves(const char *packed, float *wide, size_t count);
size_t narrowToHalves(const float *wide, char *packed, size_t count);
size_t roundToHalves(float *values, size_t count);

} // namespace tilecheck
