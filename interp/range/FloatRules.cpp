#include "interp/range/FloatRules.h"

#include "interp/plan/Opcode.h"

namespace tilecheck::floating {

std::optional<ExtremeKind> extremeKindOf(Opcode opcode) {
  switch (opcode) {
  case Opcode::MinNumF: return ExtremeKind{};
  case Opcode::MaxNumF: return ExtremeKind{.isMax = true};
  case Opcode::MinimumF: return ExtremeKind{.propagatesNaN = true};
  case Opcode::MaximumF: return ExtremeKind{.isMax = true, .propagatesNaN = true};
  default: return std::nullopt;
  }
}

} // namespace tilecheck::floating
