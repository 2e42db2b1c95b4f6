#include "python/native/LaunchProgress.h"

#include "python/native/Bindings.h"
#include "support/Text.h"

namespace tilecheck::python {
namespace {

bool scriptHasTerminal() {
  if (!ProgressLine::hasTerminal())
    return false;
  nb::gil_scoped_acquire held;
  try {
    return nb::cast<bool>(nb::bool_(nb::module_::import_("sys").attr("stderr").attr("isatty")()));
  } catch (nb::python_error &error) {
    // A script may have closed its stream, or replaced it with anything. Ctrl-C stops the run.
    if (!error.matches(PyExc_Exception))
      error.restore();
    return false;
  }
}

} // namespace

void LaunchProgress::begin() {
  if (!std::exchange(hasBegun, true) && scriptHasTerminal())
    shown.emplace(concat("tilecheck: ", kernel), start);
}

void LaunchProgress::countPrograms(uint64_t finished, uint64_t total) {
  if (!hasBegun && TaskProgress::Clock::now() - start >= TaskProgress::delay)
    begin();
  TaskProgress::countPrograms(finished, total);
}

} // namespace tilecheck::python
