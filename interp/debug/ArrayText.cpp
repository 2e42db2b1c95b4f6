// An array in brackets, as NumPy prints one.
#include "case/Number.h"
#include "interp/debug/Array.h"
#include "support/FloatFormat.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace tilecheck::debug {
namespace {

std::string plainText(const Array &array, const Cell &cell) {
  if (array.pointee) {
    auto [buffer, offset] = array.locate(cell);
    if (!buffer)
      return offset ? concat("0x", llvm::utohexstr(offset, true)) : "null";
    int64_t width = byteWidth(buffer->type);
    bool isWhole = offset % width == 0;
    return concat(buffer->name, offset < 0 ? "" : "+", isWhole ? offset / width : offset,
                  isWhole ? "" : "B");
  }
  if (array.type == Scalar::I1)
    return cell.bits ? "true" : "false";
  if (!isFloat(array.type))
    return array.isUnsigned ? concat(cell.bits)
                            : concat(signExtend(cell.bits, bitWidth(array.type)));
  double number = decodeFloat(cell.bits, array.type);
  return std::isnan(number) ? "nan" : floatText(number, array.type);
}

std::string cellText(const Array &array, const Cell &cell) {
  if (cell.taints & taint::poison)
    return "poison";
  if (cell.taints & taint::unfinished)
    return "unfinished";
  if (cell.isOutside)
    return "outside";
  std::string text = plainText(array, cell);
  if (cell.taints & taint::unwritten)
    return concat("unwritten(", text, ")");
  return cell.taints & taint::maskedOff ? concat("masked(", text, ")") : text;
}

struct Style {
  /// A larger array keeps only `edge` entries at each end of each dimension.
  size_t mostCells;
  int64_t edge;
  /// 0 for one line.
  size_t width;
};

class Printer {
public:
  Printer(const Array &array, Style style)
      : array(array), style(style), isAbridged(array.view.count() > style.mostCells),
        cellsLeft(style.mostCells) {}

  std::vector<std::string> run() {
    print(0, array.view.offset);
    return std::move(lines);
  }

private:
  void print(size_t d, int64_t position) {
    if (d == array.view.axes.size()) {
      lines.back() += cellText(array, array.cell(position));
      --cellsLeft;
      return;
    }
    auto [size, stride] = array.view.axes[d];
    lines.back() += '[';
    for (int64_t index = 0; index < size; ++index) {
      if (index > 0)
        separate(d);
      // Many short dimensions make a large array too.
      if (cellsLeft == 0) {
        lines.back() += "...";
        break;
      }
      if (isAbridged && index == style.edge && size > 2 * style.edge) {
        lines.back() += "...";
        index = size - style.edge - 1;
        continue;
      }
      print(d + 1, position + index * stride);
    }
    lines.back() += ']';
  }

  void separate(size_t d) {
    lines.back() += ',';
    if (style.width && (d + 1 < array.view.axes.size() || lines.back().size() > style.width))
      lines.emplace_back(d + 1, ' ');
    else
      lines.back() += ' ';
  }

  const Array &array;
  Style style;
  bool isAbridged;
  size_t cellsLeft;
  std::vector<std::string> lines{""};
};

} // namespace

std::vector<std::string> linesOf(const Array &array) {
  if (array.view.count() == 0)
    return {"[]"};
  return Printer(array, {.mostCells = 1024, .edge = 3, .width = 84}).run();
}

std::string summaryOf(const Array &array) {
  return Printer(array, {.mostCells = 16, .edge = 2, .width = 0}).run().front();
}

} // namespace tilecheck::debug
