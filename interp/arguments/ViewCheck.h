// Holds accesses against the views that the arguments were given, where a buffer's bounds are
// wider.
#pragma once

#include "interp/arguments/Layouts.h"
#include "interp/arguments/ViewBytes.h"
#include "interp/engine/Frame.h"

#include <mutex>

namespace tilecheck {

class ViewCheck {
public:
  /// Null if every view is all of its buffer, and none is misread.
  static std::shared_ptr<const ViewCheck> of(const Executable &executable, const Launch &launch);

  /// Warns of the first lane that goes wrong. The footprint counts lanes along `varying` only.
  void check(Frame &frame, const Instruction &access, const Footprint &footprint,
             Dimensions varying) const;
  /// A warning would end a batch, so what batches find is put off. This gives it, for the programs
  /// that have finished.
  void warnOfBatches(Machine &machine) const;

private:
  struct Finding {
    size_t lane;
    std::string what;
  };
  struct PutOff {
    uint32_t program;
    std::string what, where;
  };

  std::optional<Finding> findStray(const Machine &machine, const Instruction &access,
                                   const Footprint &footprint) const;
  std::optional<Finding> findMisread(const Machine &machine, const Instruction &access,
                                     const Footprint &footprint) const;
  /// Another parameter in the same buffer, whose view holds these bytes.
  std::optional<size_t> ownerOf(const Launch &launch, Place place, int64_t size) const;

  /// By parameter. Nothing for one that stands for its whole buffer.
  std::vector<std::optional<ViewBytes>> bytes;
  Misreadings misreadings;
  mutable std::mutex mutex;
  /// By access, that of the first program.
  mutable std::map<const Instruction *, PutOff> putOff;
};

} // namespace tilecheck
