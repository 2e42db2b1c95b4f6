// The f32 functions that real kernels spend their time in, as loops that vectorise. Each is within
// 0.55 ulp of the true value, and gives the same bits on every host.
#pragma once

#include <array>
#include <cstddef>

namespace tilecheck {

/// `operands` holds one array for each operand.
using FloatKernel = void (*)(const float *const *operands, float *results, size_t lanes);

namespace kernels {

void floor(const float *const *operands, float *results, size_t lanes);
void ceil(const float *const *operands, float *results, size_t lanes);
void sqrt(const float *const *operands, float *results, size_t lanes);
void rsqrt(const float *const *operands, float *results, size_t lanes);
void exp(const float *const *operands, float *results, size_t lanes);
void exp2(const float *const *operands, float *results, size_t lanes);
void log(const float *const *operands, float *results, size_t lanes);
void log2(const float *const *operands, float *results, size_t lanes);
void tanh(const float *const *operands, float *results, size_t lanes);
void erf(const float *const *operands, float *results, size_t lanes);

} // namespace kernels
} // namespace tilecheck
