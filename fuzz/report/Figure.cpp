#include "fuzz/report/Figure.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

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

  Html svg() const {
    size_t width = left + across * side + 16, height = top + down * side + 2;
    return tag("svg.tile",
               {{"viewBox", concat("0 0 ", width, " ", height)},
                {"width", width},
                {"height", height},
                {"role", "img"},
                {"aria-label", picture.caption}},
               labels() + tag("g", {{"transform", concat("translate(", left, " ", top, ")")}},
                              squares() + lines() + tips()));
  }

  /// How the shape was laid out, where that is not plain.
  std::string remark() const {
    std::string text = isWrapped && rows > 1 ? concat(", in rows of ", columns) : "";
    if (blockWidth * blockHeight > 1)
      text += concat(". A square stands for ", blockHeight, " × ", blockWidth,
                     " of them, and is wrong if any is");
    return text;
  }

private:
  static constexpr size_t mostSquares = 128;
  static constexpr size_t top = 18;

  std::string rowLabel(size_t row) const {
    llvm::ArrayRef<int64_t> shape = picture.shape;
    return shape.size() > 2 ? indexText(row, shape.drop_back())
                            : concat(isWrapped ? row * columns : row);
  }

  Html labels() const {
    Html html;
    size_t step = std::bit_ceil(llvm::divideCeil(8 + 7 * concat(columns - 1).size(), side));
    for (size_t x = 0; x < across; x += step)
      html += tag("text.column", {{"x", left + x * side + side / 2}, {"y", top - 5}},
                  concat(x * blockWidth));
    step = std::bit_ceil(llvm::divideCeil(16, side));
    for (size_t y = 0; y < down; y += step)
      html += tag("text.row", {{"x", left - 5}, {"y", top + y * side + side / 2 + 4}},
                  rowLabel(y * blockHeight));
    return html;
  }

  /// One path for each kind of cell, with a box for each run.
  Html squares() const {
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
    Html html;
    for (auto [look, path] : llvm::zip_equal(looks, paths))
      if (!path.empty())
        html += tag(concat("path.", look.style), {{"d", path}}, {});
    return html;
  }

  Html lines() const {
    size_t step = side < 8 ? 8 : 1;
    std::string path;
    for (size_t x = step; x < across; x += step)
      path += concat("M", x * side, " 0v", down * side);
    for (size_t y = step; y < down; y += step)
      path += concat("M0 ", y * side, "h", across * side);
    return tag("path.lines", {{"d", path}}, {});
  }

  Html tips() const {
    Html html;
    if (blockWidth * blockHeight > 1)
      return html;
    for (const Picture::Sample &sample : picture.samples)
      html += tag("rect.tip",
                  {{"x", sample.cell % columns * side},
                   {"y", sample.cell / columns * side},
                   {"width", side},
                   {"height", side}},
                  tag("title", concat(sample.element, ": expected ", sample.expected, ", actual ",
                                      sample.actual)));
    return html;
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

Html legend(const Picture &picture) {
  Html items;
  for (size_t kind = looks.size(); kind--;)
    if (size_t count = llvm::count(picture.cells, static_cast<Cell>(kind)))
      items += tag("li", tag(concat("span.key.", looks[kind].style), {}) +
                             concat(grouped(count), " ",
                                    picture.isTile ? looks[kind].inTile : looks[kind].inBuffer));
  return tag("ul.legend", items);
}

Html valueTable(const Picture &picture) {
  constexpr size_t mostRows = 8;
  Html rows = tag("tr", (picture.isTile ? tag("th", "Lane") : Html()) + tag("th", "Element") +
                            tag("th.number", "Expected") + tag("th.number", "Actual"));
  for (const Picture::Sample &sample : llvm::ArrayRef(picture.samples).take_front(mostRows))
    rows += tag("tr", (picture.isTile ? tag("td", indexText(sample.cell, picture.shape)) : Html()) +
                          tag("td", sample.element) + tag("td.number", sample.expected) +
                          tag("td.number.bad", sample.actual));
  if (picture.samples.size() > mostRows)
    rows = tag("caption", concat("The first ", mostRows)) + rows;
  return tag("div.scroll", tag("table.values", rows));
}

Html drawPicture(const Picture &picture) {
  Drawing drawing(picture);
  std::string size = llvm::join(llvm::map_range(picture.shape, grouped), " × ");
  size = picture.shape.size() < 2
             ? counted(picture.cells.size(), picture.isTile ? "lane" : "element")
             : concat(size, picture.isTile ? " lanes" : " elements");
  return tag(
      "figure",
      tag("figcaption", concat(picture.caption, ": ", size, drawing.remark(), ".")) +
          tag("div.beside", tag("div", drawing.svg() + legend(picture)) + valueTable(picture)));
}

} // namespace

Html drawPictures(const Pictures &pictures) {
  Html html;
  for (const Picture &picture : pictures.list)
    html += drawPicture(picture);
  std::string note = pictures.origin;
  if (pictures.otherBuffers)
    note += concat(" Not drawn: ", counted(pictures.otherBuffers, "more wrong buffer"), ".");
  return html + tag("p.quiet", note);
}

} // namespace tilecheck::report
