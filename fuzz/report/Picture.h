// Works out where a finding's result is wrong, from its folder alone: no Triton and no GPU.
#pragma once

#include "interp/plan/Plan.h"
#include "support/Result.h"

namespace tilecheck::report {

/// From the least to the most notable.
enum class Cell : uint8_t {
  /// A lane that is masked off, or an element that nothing stores to.
  NotStored,
  Overwritten,
  Undetermined,
  Legal,
  /// The kernel determines it, and the IR after the pass does not.
  Opened,
  Wrong,
};

/// A tile as one store wrote it, or a whole buffer.
struct Picture {
  struct Sample {
    size_t cell = 0;
    /// Such as `out[17]`.
    std::string element;
    std::string expected;
    std::string actual;
  };

  bool isTile = false;
  /// What it shows.
  std::string caption;
  Shape shape;
  /// In row-major order.
  std::vector<Cell> cells;
  /// The first of the cells that are wrong or opened.
  std::vector<Sample> samples;
};

struct Pictures {
  /// Where the actual values come from, as a sentence.
  std::string origin;
  std::vector<Picture> list;
  /// The buffers that are wrong too, but got no picture.
  size_t otherBuffers = 0;
};

/// The actual values are those of the IR after the pass, if the folder has it, or else its recorded
/// outputs. `triton` is the release that wrote that IR. A failure says why there is no picture.
Result<Pictures> findPictures(const std::string &folder, const std::string &triton);

} // namespace tilecheck::report
