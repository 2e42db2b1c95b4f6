// Functions from floats to a float. A row of RealTable.cpp gives one its meaning, its accuracy and
// its interval rule.
#pragma once

#include "interp/mathlib/Call.h"
#include "interp/mathlib/FloatKernels.h"
#include "interp/mathlib/Samples.h"

namespace tilecheck {

/// One mathematical function, compiled for each precision in which it is needed.
struct Meaning {
  /// A letter for each operand: `f` for a float, `i` for an integer.
  std::string_view signature;
  /// The result in f32. Unused if an operand is an integer.
  FloatKernel overFloats = nullptr;
  double (*inDouble)(const double *operands) = nullptr;
  long double (*inLongDouble)(const long double *operands) = nullptr;
};

/// The greatest distance from the correctly rounded result. Zero makes the function exact.
struct Ulps {
  int f32 = 0;
  int f64 = 0;
};

/// One use of a function in f32 or f64, on ranges of operands.
struct Application {
  const Meaning *meaning = nullptr;
  Vendor vendor = Vendor::Either;
  Scalar type = Scalar::F32;
  int ulps = 0;
  std::array<Interval, maxArity> operands;
  /// Whether a true value that is a multiple of 1/2 comes out exactly, as exp(0), tanh(inf) and
  /// normcdf(0) do.
  bool isExactIfSimple = false;

  /// The legal results at one point.
  Interval at(const double *point) const;
  /// The legal results of a function that is monotone in each operand between zero and `breaks`.
  Interval atCorners(llvm::ArrayRef<double> breaks = {}) const;

  llvm::ArrayRef<Interval> ranges() const { return {operands.data(), meaning->signature.size()}; }
  bool isAtPoint() const;
};

/// Gives every legal result.
using Rule = Interval (*)(const Application &);

struct RealFunction {
  /// Its names in C, libdevice, OCML and the `math` dialect, with blanks between them.
  llvm::StringRef names;
  Meaning meaning;
  Ulps cuda;
  Ulps hip;
  Rule rule = nullptr;
};

llvm::ArrayRef<RealFunction> realFunctions();

} // namespace tilecheck
