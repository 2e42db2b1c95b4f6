// Pure functions of lanes that the engine applies without knowing them: `math` ops, libdevice and
// OCML functions, and inline assembly.
#pragma once

#include "interp/range/Legal.h"
#include "support/Result.h"

#include <array>
#include <memory>
#include <span>
#include <string_view>

namespace tilecheck {

class LaneFunction {
public:
  virtual ~LaneFunction() = default;

  /// How many neighbouring lanes one application takes. Only packed assembly takes several.
  virtual unsigned pack() const { return 1; }

  /// Whether the compiler may fuse a multiplication that gives an operand into this function, as
  /// `ptxas` does with `add.f32`. The operand's interval must then hold the unrounded product too.
  virtual bool fusesOperands() const { return false; }

  /// Whether its own error may widen a range, and not only a fusion with its neighbours.
  virtual bool mayApproximate() const { return true; }

  /// Computes one legal result for each of `lanes` lanes, a multiple of `pack()`. Each array holds
  /// lanes as tiles do: `int32_t`, sign-extended, for integers of up to 32 bits (a true i1 is -1),
  /// `int64_t` for i64 and pointers, `float` for floats of up to 32 bits, and `double` for f64.
  /// False if a loop in the function went past its limit.
  virtual bool evaluate(std::span<const void *const> operands, std::span<void *const> results,
                        size_t lanes) const = 0;

  /// Gives every result that one application may legally have, for any operands in the given
  /// ranges. Both spans hold `pack()` lanes of the first value, then of the second, and so on.
  /// The ends of an operand's interval need not be numbers of its type; those of a result are.
  virtual void bound(std::span<const Legal> operands, std::span<Legal> results) const = 0;

  /// `bound` for many lanes of a function from an f32 to an f32, given as arrays of their lowest
  /// and highest numbers. It leaves a NaN as the low end of each lane that `bound` has to do. False
  /// if it has no such short cut.
  virtual bool boundFloats(std::array<const float *, 2> /*operand*/,
                           std::array<float *, 2> /*result*/, size_t /*lanes*/) const {
    return false;
  }
};

/// The function behind an op name (`math.exp`, `math.ctlz`, `tt.precise_sqrt`) or a library symbol
/// (`__nv_expf`, `__ocml_exp_f32`). An unknown name, or types that it does not take, is
/// inconclusive. The caller fills in the failure's place.
Result<std::shared_ptr<const LaneFunction>>
findLibraryFunction(std::string_view name, std::span<const Scalar> operands, Scalar result);

enum class Flushing : uint8_t {
  AsWritten,
  /// Any f32 instruction may have `.ftz` or not, as in libdevice.
  Optional,
};

/// The function that a `tt.elementwise_inline_asm` computes. Pointers are passed as I64. An
/// unknown instruction is inconclusive, by name.
Result<std::shared_ptr<const LaneFunction>>
compileInlineAssembly(std::string_view text, std::string_view constraints, unsigned pack,
                      std::span<const Scalar> operands, std::span<const Scalar> results,
                      Flushing flushing = Flushing::AsWritten);

} // namespace tilecheck
