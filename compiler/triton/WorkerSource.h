// What the build puts into the binary for the Triton worker.
#pragma once

#include <string_view>
#include <vector>

namespace tilecheck {

struct PythonModule {
  std::string_view name;
  std::string_view source;
};

/// The modules of worker/, each after those that it imports. The last has `main`.
std::vector<PythonModule> workerModules();

/// The Python that set-up made, or nothing if the build was not told of one.
std::string_view setupPython();

} // namespace tilecheck
