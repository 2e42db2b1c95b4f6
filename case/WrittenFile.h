// The file of a case that says which bytes of its buffers nothing had written before the launch.
#pragma once

#include "case/Case.h"

namespace tilecheck {

constexpr const char *writtenFileName = "written.safetensors";

/// Gives the buffers of `launch` their written bits, if the case has any and the launch is its own.
/// The result holds those bits, and must outlive the run.
Result<std::vector<Buffer>> attachWrittenBits(const Case &source, Launch &launch);

} // namespace tilecheck
