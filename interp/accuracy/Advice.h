// What each kind of loss is, in words, and its cure.
#pragma once

#include "interp/accuracy/Accuracy.h"

namespace tilecheck::accuracy {

struct Advice {
  /// It follows "comes from".
  std::string subject;
  /// It follows "which".
  std::string effect;
  std::string cure;
};

Advice adviceFor(const Source &source);

} // namespace tilecheck::accuracy
