// The device's random numbers. As on a GPU, they are a function of a seed and an offset.
#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <optional>

namespace tilecheck::device {

at::Generator newGenerator(c10::DeviceIndex index);
const at::Generator &defaultGenerator(c10::DeviceIndex index);

/// The shape of the GPU whose numbers are drawn: the most threads that are resident at once.
void setResidentThreads(int64_t count);

/// Moves `generator` on, and gives a CPU's generator to serve one operator in its place.
at::Generator drawOnHost(const at::Generator &generator);

/// These fill a tensor as PyTorch's kernels do on a GPU, so that a seeded test gets the inputs that
/// its tolerances were chosen for. They give false for a tensor or a range that they do not take.
bool fillUniform(const at::Tensor &host, double from, double to, const at::Generator &generator);
bool fillNormal(const at::Tensor &host, double mean, double std, const at::Generator &generator);
bool fillIntegers(const at::Tensor &host, int64_t from, int64_t to, const at::Generator &generator);

} // namespace tilecheck::device
