// Rewrites of the grid, the arguments, the buffers and the options.
#include "fuzz/reduce/rewrites/Rewrites.h"
#include "support/FloatFormat.h"

namespace tilecheck::reduce {
namespace {

/// Elements `begin` up to `end` of a buffer.
struct Stretch {
  size_t buffer, begin, end;
};

/// A buffer in at most this many parts: finer cuts cost a test each, and gain little.
constexpr size_t mostParts = 8;

std::vector<Stretch> stretchesOf(const Case &source) {
  std::vector<Stretch> stretches;
  for (auto [index, buffer] : llvm::enumerate(source.buffers)) {
    size_t count = buffer.elementCount(), length = llvm::divideCeil(count, mostParts);
    for (size_t begin = 0; begin < count; begin += length)
      stretches.push_back({index, begin, std::min(begin + length, count)});
  }
  return stretches;
}

/// Keeps this many of a float's leading bits, or of an integer's last. None makes it zero.
void simplify(Buffer &buffer, size_t index, int digits) {
  size_t width = byteWidth(buffer.type);
  uint64_t bits = buffer.bitsAt(index * width, width);
  if (!isFloat(buffer.type) || digits == 0) {
    bits &= (uint64_t{1} << digits) - 1;
  } else if (int dropped = formatOf(buffer.type).precision - digits; dropped > 0) {
    bits &= ~uint64_t{0} << dropped;
  }
  std::memcpy(buffer.bytes.data() + index * width, &bits, width);
}

} // namespace

void shrinkGrid(const Snapshot &base, Edits &edits) {
  auto add = [&](Grid grid) {
    edits.push_back({0, [grid](Draft &draft) {
                       draft.launch().grid = grid;
                       return true;
                     }});
  };
  add({1, 1, 1});
  for (size_t axis = 0; axis < 3; ++axis) {
    Grid grid = base.source.grid;
    for (uint32_t size = grid[axis]; uint32_t smaller : {1U, size / 2, size - size / 4, size - 1}) {
      grid[axis] = std::max(smaller, 1U);
      add(grid);
    }
  }
}

void shrinkScalars(const Snapshot &base, Edits &edits) {
  for (auto [index, argument] : llvm::enumerate(base.source.arguments)) {
    auto add = [&, index = index](const auto &value) {
      edits.push_back({index, [=](Draft &draft) {
                         draft.launch().arguments[index].value = value;
                         return true;
                       }});
    };
    if (const auto *address = std::get_if<CaseArgument::Address>(&argument.value))
      add(CaseArgument::Address{address->buffer, 0, address->padsWithNaN, {}, address->im2col});
    const auto *number = std::get_if<Number>(&argument.value);
    if (!number || std::holds_alternative<bool>(*number))
      continue;
    constexpr double largest = 1e15;
    double value = std::abs(toDouble(*number)) < largest ? toDouble(*number) : largest;
    for (double smaller : {0.0, 1.0, 2.0, value / 16, value / 2, value})
      add(Number(static_cast<int64_t>(smaller)));
  }
}

void shrinkBuffers(const Snapshot &base, Edits &edits) {
  for (auto [index, buffer] : llvm::enumerate(base.source.buffers)) {
    size_t count = buffer.elementCount();
    size_t rounded = std::bit_floor(std::max<size_t>(count, 2) - 1);
    for (size_t kept : {size_t{1}, rounded / 8, rounded / 2, rounded})
      edits.push_back({index, [index = index, kept](Draft &draft) {
                         Buffer &cut = draft.launch().buffers[index];
                         cut.bytes.resize(kept * byteWidth(cut.type));
                         cut.shape = {static_cast<int64_t>(kept)};
                         return kept > 0;
                       }});
  }
}

void simplifyValues(const Snapshot &base, Edits &edits) {
  uint64_t round = 0;
  for (int digits : {0, 2}) {
    size_t first = edits.size();
    addRuns(edits, stretchesOf(base.source), [digits](Draft &draft, const Stretch &stretch) {
      Buffer &buffer = draft.launch().buffers[stretch.buffer];
      const Bytes &shared = draft.base.source.buffers[stretch.buffer].bytes;
      if (buffer.bytes.data() == shared.data())
        buffer.bytes = shared;
      for (size_t index = stretch.begin; index < stretch.end; ++index)
        simplify(buffer, index, digits);
    });
    for (Edit &edit : llvm::drop_begin(edits, first))
      edit.rank += round << 48;
    ++round;
  }
}

void defaultOptions(const Snapshot &base, Edits &edits) {
  auto names = llvm::make_first_range(base.source.options);
  addRuns(edits, std::vector<std::string>(names.begin(), names.end()),
          [](Draft &draft, const std::string &name) { draft.launch().options.erase(name); });
}

} // namespace tilecheck::reduce
