// The product of one MFMA instruction, with the layouts of AMD's manuals.
#pragma once

#include "emulator/amdgcn/Vector.h"
#include "support/Scalar.h"

namespace tilecheck::emulator::amdgcn {

struct MatrixProduct {
  struct Factor {
    /// F32 stands for xf32 if the product says so.
    Scalar type = Scalar::F32;
    /// For fp6, which has no `Scalar`: the bits of its fraction.
    unsigned fp6Fraction = 0;
    const Vector *words = nullptr;
    /// If it is scaled: for each lane an exponent with the bias 127, in a byte.
    const Vector *scales = nullptr;
    /// The lane that each lane takes its elements from, if not from itself.
    const Vector *origins = nullptr;

    unsigned bits() const { return fp6Fraction != 0 ? 6 : bitWidth(type); }
  };

  /// Of each block: its rows, which are as many as its columns, and the products in a sum.
  unsigned side = 0;
  unsigned depth = 0;
  unsigned blocks = 1;
  bool isXf32 = false;
  Factor a, b;

  /// How many elements of a factor one lane holds.
  unsigned itemsPerLane() const { return depth * side * blocks / waveSize; }
  unsigned wordsOf(const Factor &factor) const { return itemsPerLane() * factor.bits() / 32; }
  unsigned wordsOfSums() const {
    return side * side * blocks / waveSize * (a.type == Scalar::F64 ? 2 : 1);
  }

  void addTo(Vector *sums) const;
};

} // namespace tilecheck::emulator::amdgcn
