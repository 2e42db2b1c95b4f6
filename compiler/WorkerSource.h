// What the build puts into the binary for the worker.
#pragma once

#include <string_view>

namespace tilecheck {

/// The text of worker.py.
std::string_view workerSource();

/// The CMake variable TILECHECK_SETUP_PYTHON: the Python that set-up makes. May be empty.
std::string_view setupPython();

} // namespace tilecheck
