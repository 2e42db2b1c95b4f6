// What the parts of `tilecheck._native` share: launches from Python, and refusals back to it.
#pragma once

#include "python/native/Kernel.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace tilecheck::python {

namespace nb = nanobind;

/// A name, a type as safetensors spells it, an address and a size. Then, as in `Buffer`, the
/// address of its written bits or 0, and where it was allocated.
using BufferFields =
    std::tuple<std::string, std::string_view, uintptr_t, size_t, uintptr_t, std::string>;

/// Raises Python's `Refusal`, whose argument is the verdict.
struct Refusal {
  Failure failure;
  std::string_view check;
};

template <typename T>
T orRefuse(Result<T> result) {
  if (!result)
    throw Refusal{result.failure()};
  return std::move(*result);
}

auto withoutGil(const auto &work) {
  nb::gil_scoped_release released;
  return work();
}

/// The launch borrows Python's memory.
Launch bindLaunch(const Kernel &kernel, const Grid &grid, const std::vector<BufferFields> &buffers,
                  const nb::list &arguments);

nb::str decode(std::string_view text);
/// As it is shown, its file, and its line or 0.
nb::tuple placeOf(const SourceLoc &place);

/// A limit of 0 stands for the default.
inline RunSettings settingsFor(uint64_t maxSteps) {
  return maxSteps ? RunSettings{.maxSteps = maxSteps} : RunSettings{};
}

/// For `RunSettings::progress`, so that Ctrl-C stops a run.
inline bool goesOnUnlessInterrupted(uint64_t /*finished*/, uint64_t /*total*/) {
  nb::gil_scoped_acquire held;
  return !PyErr_Occurred() && PyErr_CheckSignals() == 0;
}

void defineAccuracy(nb::module_ &module);
void defineKeeper(nb::module_ &module);
void defineProvenance(nb::module_ &module);
void defineStepping(nb::module_ &module);

} // namespace tilecheck::python
