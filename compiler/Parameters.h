// From a launch's arguments to the parameters of the binary, which differ where descriptors are.
#pragma once

#include "compiler/Driver.h"

#include <functional>

namespace tilecheck {

using TensorMapEncoder =
    std::function<Result<ParameterValue>(const TensorMapLayout &, const DescribedTensor &)>;

/// The values of the binary's parameters, without the hidden ones. `bases` has the address of each
/// buffer. An Error if the kernel was compiled for another signature.
Result<std::vector<ParameterValue>> packParameters(const CompiledKernel &kernel,
                                                   const Signature &signature, const Launch &launch,
                                                   std::span<const DeviceAddress> bases,
                                                   const TensorMapEncoder &encode);

/// With tensor maps as `driver` encodes them.
Result<std::vector<ParameterValue>> packParameters(const CompiledKernel &kernel,
                                                   const Signature &signature, const Launch &launch,
                                                   std::span<const DeviceAddress> bases,
                                                   Driver &driver);

ParameterValue parameterOf(uint64_t bits);

} // namespace tilecheck
