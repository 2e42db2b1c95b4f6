// Lays out the picture of a wrong result, with a legend and the first wrong values.
#include "fuzz/report/Page.h"

#include "llvm/ADT/StringExtras.h"

#include <array>
#include <bit>

namespace tilecheck::report {
namespace {

struct Look {
  const char *style;
  const char *inTile;
  const char *inBuffer;
};

/// By `Cell`.
constexpr std::array<Look, 6> looks{{
    {"unstored", "masked off", "not stored"},
    {"overwritten", "stored over later", "stored over later"},
    {"undetermined", "undetermined", "undetermined"},
    {"legal", "legal", "legal"},
    {"opened", "no longer determined", "no longer determined"},
    {"wrong", "wrong", "wrong"},
}};

/// `[1, 0, 3]`.
std::string indexText(size_t flat, llvm::ArrayRef<int64_t> shape) {
  std::vector<std::string> parts(shape.size());
  for (size_t axis = shape.size(); axis--; flat /= shape[axis])
    parts[axis] = concat(flat % shape[axis]);
  return concat("[", llvm::join(parts, ", "), "]");
}

json::Value sampleView(const Picture &picture, const Picture::Sample &sample) {
  return view({{"lane", picture.isTile ? indexText(sample.cell, picture.shape) : ""},
               {"element", sample.element},
               {"expected", sample.expected},
               {"actual", sample.actual}});
}

/// The last dimension runs along a row, and the others down. A single dimension is wrapped.
class Drawing {
public:
  explicit Drawing(const Picture &picture) : picture(picture), count(picture.cells.size()) {
    isWrapped = picture.shape.size() < 2;
    columns = isWrapped ? std::min<size_t>(count, count > 4096  ? 128
                                                  : count > 512 ? 64
                                                                : 32)
                        : picture.shape.back();
    rows = llvm::divideCeil(count, columns);
    blockWidth = std::bit_ceil(llvm::divideCeil(columns, mostSquares));
    blockHeight = std::bit_ceil(llvm::divideCeil(rows, mostSquares));
    across = llvm::divideCeil(columns, blockWidth);
    down = llvm::divideCeil(rows, blockHeight);
    side = std::clamp<size_t>(512 / std::max(across, down), 4, 24);
    left = 10 + 7 * rowLabel(rows - 1).size();
  }

  json::Value svg() const {
    return view({{"width", left + across * side + 16},
                 {"height", top + down * side + 2},
                 {"left", left},
                 {"top", top},
                 {"side", side},
                 {"rowLength", isWrapped && rows > 1 ? concat(columns) : ""},
                 {"block", hasBlocks() ? concat(blockHeight, " × ", blockWidth) : ""},
                 {"labels", labels()},
                 {"squares", squares()},
                 {"lines", lines()},
                 {"tips", tips()}});
  }

private:
  static constexpr size_t mostSquares = 128;
  static constexpr size_t top = 18;

  bool hasBlocks() const { return blockWidth * blockHeight > 1; }

  std::string rowLabel(size_t row) const {
    llvm::ArrayRef<int64_t> shape = picture.shape;
    return shape.size() > 2 ? indexText(row, shape.drop_back())
                            : concat(isWrapped ? row * columns : row);
  }

  json::Array labels() const {
    json::Array labels;
    auto add = [&](const char *style, size_t x, size_t y, const std::string &text) {
      labels.push_back(view({{"style", style}, {"x", x}, {"y", y}, {"text", text}}));
    };
    size_t step = std::bit_ceil(llvm::divideCeil(8 + 7 * concat(columns - 1).size(), side));
    for (size_t x = 0; x < across; x += step)
      add("column", left + x * side + side / 2, top - 5, concat(x * blockWidth));
    step = std::bit_ceil(llvm::divideCeil(16, side));
    for (size_t y = 0; y < down; y += step)
      add("row", left - 5, top + y * side + side / 2 + 4, rowLabel(y * blockHeight));
    return labels;
  }

  /// One path for each kind of cell, with a box for each run.
  json::Array squares() const {
    std::vector<std::optional<Cell>> blocks(across * down);
    for (auto [index, cell] : llvm::enumerate(picture.cells)) {
      auto &block = blocks[index / columns / blockHeight * across + index % columns / blockWidth];
      block = std::max(block.value_or(cell), cell);
    }
    std::array<std::string, looks.size()> paths;
    for (size_t at = 0, end = 0; at < blocks.size(); at = end) {
      for (end = at + 1; end % across && blocks[end] == blocks[at];)
        ++end;
      if (std::optional<Cell> cell = blocks[at])
        paths[static_cast<size_t>(*cell)] +=
            concat("M", at % across * side, " ", at / across * side, "h", (end - at) * side, "v",
                   side, "h-", (end - at) * side, "z");
    }
    json::Array drawn;
    for (auto [look, path] : llvm::zip_equal(looks, paths))
      if (!path.empty())
        drawn.push_back(view({{"style", look.style}, {"path", path}}));
    return drawn;
  }

  std::string lines() const {
    size_t step = side < 8 ? 8 : 1;
    std::string path;
    for (size_t x = step; x < across; x += step)
      path += concat("M", x * side, " 0v", down * side);
    for (size_t y = step; y < down; y += step)
      path += concat("M0 ", y * side, "h", across * side);
    return path;
  }

  json::Array tips() const {
    json::Array tips;
    if (!hasBlocks())
      for (const Picture::Sample &sample : picture.samples)
        tips.push_back(view({{"x", sample.cell % columns * side},
                             {"y", sample.cell / columns * side},
                             {"sample", sampleView(picture, sample)}}));
    return tips;
  }

  const Picture &picture;
  size_t count, columns, rows;
  bool isWrapped;
  /// How many cells a square stands for.
  size_t blockWidth, blockHeight;
  /// How many squares there are.
  size_t across, down;
  /// In pixels.
  size_t side, left;
};

} // namespace

json::Value figureView(const Picture &picture) {
  constexpr size_t mostRows = 8;
  json::Array legend, samples;
  for (size_t kind = looks.size(); kind--;)
    if (size_t count = llvm::count(picture.cells, static_cast<Cell>(kind)))
      legend.push_back(
          view({{"style", looks[kind].style},
                {"count", grouped(count)},
                {"text", picture.isTile ? looks[kind].inTile : looks[kind].inBuffer}}));
  for (const Picture::Sample &sample : llvm::ArrayRef(picture.samples).take_front(mostRows))
    samples.push_back(sampleView(picture, sample));
  const char *unit = picture.isTile ? "lane" : "element";
  std::string size =
      picture.shape.size() < 2
          ? counted(picture.cells.size(), unit)
          : concat(llvm::join(llvm::map_range(picture.shape, grouped), " × "), " ", unit, "s");
  return view({{"caption", picture.caption},
               {"size", size},
               {"isTile", picture.isTile},
               {"svg", Drawing(picture).svg()},
               {"legend", std::move(legend)},
               {"samples", std::move(samples)},
               {"samplesShown", picture.samples.size() > mostRows ? concat(mostRows) : ""}});
}

} // namespace tilecheck::report
