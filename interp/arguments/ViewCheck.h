// Holds accesses against the views that the arguments were given, where a buffer's bounds are
// wider.
#pragma once

#include "interp/arguments/Layouts.h"
#include "interp/arguments/ViewBytes.h"
#include "interp/engine/Frame.h"

namespace tilecheck {

class ViewCheck {
public:
  /// Null if every view is all of its buffer, and none is misread.
  static std::shared_ptr<const ViewCheck> of(const Executable &executable, const Launch &launch);

  /// Warns of the first lane that goes wrong. The footprint counts lanes along `varying` only.
  void check(Frame &frame, const Instruction &access, const Footprint &footprint,
             Dimensions varying) const;

private:
  struct Finding {
    size_t lane;
    std::string what;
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
};

} // namespace tilecheck
