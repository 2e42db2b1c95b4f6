// Data-parallel primitives: an instruction takes its first source from another lane.
#pragma once

#include "emulator/amdgcn/Syntax.h"
#include "emulator/amdgcn/Vector.h"

namespace tilecheck::emulator::amdgcn {

class Dpp {
public:
  /// Takes the control, the masks and `bound_ctrl`.
  explicit Dpp(Syntax &syntax);

  uint64_t writtenLanes(uint64_t exec) const {
    return exec & enabled & (readsZero ? wholeWave : fed(exec));
  }
  /// `to` may be `from`.
  void permute(const Vector &from, uint64_t exec, Vector &to) const;

private:
  /// The lanes whose source exists and is active.
  uint64_t fed(uint64_t exec) const;

  Vector origins{};
  uint64_t inRange = 0;
  uint64_t enabled = 0;
  /// Whether the other lanes read zero. Otherwise they do nothing.
  bool readsZero = false;
};

/// Gives each lane what lane `origins[lane]` has. `to` may be either source.
void gather(const Vector &from, const Vector &origins, Vector &to);

} // namespace tilecheck::emulator::amdgcn
