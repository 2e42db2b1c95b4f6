// What a process that launches kernels is asked to do, and its passage through a channel.
#pragma once

#include "compiler/gpu/Gpu.h"

namespace tilecheck {

/// It has only the fields that a launch reads.
struct LaunchRequest {
  enum class Purpose : uint8_t { Run, Profile };

  Purpose purpose = Purpose::Run;
  CompiledKernel kernel;
  Signature signature;
  Launch launch;
};

bool sendRequest(Channel &channel, LaunchRequest::Purpose purpose, const CompiledKernel &kernel,
                 const Signature &signature, const Launch &launch);

/// None if the other side has gone.
std::optional<LaunchRequest> receiveRequest(Channel &channel);

} // namespace tilecheck
