// Between tensor memory and a warp's registers, and into it from shared memory. The layouts are
// those of the copy traits of CUTLASS.
#include "emulator/ptx/Combiner.h"
#include "emulator/ptx/instructions/Tcgen05.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

constexpr unsigned maxRegisters = 128;

/// A register of a thread has the cell that is the sum of these two.
struct Shape {
  StringRef name;
  unsigned lanes;
  /// For each repeat.
  unsigned registers;
  Cell (*ofThread)(unsigned thread);
  Cell (*ofRegister)(unsigned index);
};

// clang-format off
constexpr auto shapes = std::to_array<Shape>({
    {"32x32b",   32, 1, [](unsigned t) { return Cell{t, 0}; },                         [](unsigned r) { return Cell{0, r}; }},
    {"16x32bx2", 16, 1, [](unsigned t) { return Cell{t % 16, 0}; },                    [](unsigned r) { return Cell{0, r}; }},
    {"16x64b",   16, 1, [](unsigned t) { return Cell{t / 4 + t % 2 * 8, t / 2 % 2}; }, [](unsigned r) { return Cell{0, 2 * r}; }},
    {"16x128b",  16, 2, [](unsigned t) { return Cell{t / 4, t % 4}; },                 [](unsigned r) { return Cell{r % 2 * 8, r / 2 * 4}; }},
    {"16x256b",  16, 4, [](unsigned t) { return Cell{t / 4, t % 4 * 2}; },             [](unsigned r) { return Cell{r / 2 % 2 * 8, r / 4 * 8 + r % 2}; }},
});
// clang-format on

/// The cells of one `tcgen05.ld` or `tcgen05.st`.
class Layout {
public:
  Layout(Syntax &syntax, bool loads) : isPacked(syntax.take(loads ? "pack::16b" : "unpack::16b")) {
    const auto *found =
        llvm::find_if(shapes, [&](const Shape &each) { return syntax.has(each.name); });
    shape = found == shapes.end() ? shapes.data() : found;
    syntax.takeOne({shape->name});
    syntax.takeOne({"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128"})
        .drop_front()
        .getAsInteger(10, registerCount);
    registerCount *= shape->registers;
    syntax.require(registerCount <= maxRegisters, "this form of it is not known");
    columns = registerCount * (isSplit() ? 1 : rowLanes / shape->lanes) * (isPacked ? 2 : 1);
    for (unsigned thread = 0; thread < warpSize; ++thread)
      threadOffsets[thread] = offsetOf(shape->ofThread(thread));
  }

  /// The offset of a split shape. Halves that overlap are one patch, since they do not race.
  void takeSecondHalf(Syntax &syntax) {
    if (!isSplit())
      return;
    secondHalf = std::min<uint64_t>(syntax.constant(), TensorMemory::columnCount);
    if (secondHalf > columns) {
      patchCount = 2;
      return;
    }
    columns += secondHalf;
    for (uint32_t &offset : std::span(threadOffsets).last(warpSize / 2))
      offset += secondHalf * rowLanes;
  }
  uint32_t threadsOf(unsigned patch) const {
    return patchCount == 2 ? 0xffffU << 16 * patch : allLanes;
  }

  Result<llvm::SmallVector<Patch, 2>> locate(Step &step, Cell first, std::string_view verb) const {
    uint32_t own = step.warp.index % 4 * rowLanes;
    if (first.lane - own >= rowLanes)
      return step.fault(Fault::OutOfBounds,
                        concat(verb, " ", first.name(), ", and can reach only lanes ", own, " to ",
                               own + rowLanes - 1));
    // The manual does not say so. Hardware faults, as triton-lang/triton#10321 reports.
    if (isPacked && (first.column | secondHalf) % 2 != 0)
      return step.fault(Fault::Misaligned, concat(verb, " pairs of 16 bits at an odd column"));
    llvm::SmallVector<Patch, 2> patches;
    for (uint32_t part = 0; part < patchCount; ++part)
      patches.push_back(TILECHECK_GET(locatePatch(
          step, step.block, first + Cell{0, part * secondHalf}, shape->lanes, columns, verb)));
    return patches;
  }

  void gather(const Patch &patch, uint32_t threads, Row *rows) const {
    inVectors([&] {
      for (unsigned index = 0; index < registerCount; ++index) {
        const uint32_t *words = patch.words() + offsetOf(shape->ofRegister(index));
        if (isContiguous())
          std::copy_n(words, rowLanes, rows[index].begin());
        else
          for (unsigned thread : Lanes(threads)) {
            const uint32_t *cell = words + threadOffsets[thread];
            rows[index][thread] = isPacked ? (*cell & 0xffff) | cell[rowLanes] << 16 : *cell;
          }
      }
    });
  }

  /// Unpacking leaves the upper half of each cell as it is.
  void scatter(const Row &row, unsigned index, uint32_t threads, uint32_t *patch) const {
    uint32_t *words = patch + offsetOf(shape->ofRegister(index));
    if (isContiguous()) {
      llvm::copy(row, words);
      return;
    }
    for (unsigned thread : Lanes(threads)) {
      uint32_t *cell = words + threadOffsets[thread];
      if (isPacked)
        cell[rowLanes] = (cell[rowLanes] & 0xffff0000) | row[thread] >> 16;
      *cell = isPacked ? (*cell & 0xffff0000) | (row[thread] & 0xffff) : row[thread];
    }
  }

  const bool isPacked;
  unsigned registerCount = 1;

private:
  bool isSplit() const { return shape->name == "16x32bx2"; }
  bool isContiguous() const { return shape->lanes == rowLanes && !isPacked; }
  uint32_t offsetOf(Cell cell) const {
    return cell.column * (isPacked ? 2 : 1) * rowLanes + cell.lane;
  }

  const Shape *shape;
  uint32_t patchCount = 1;
  /// Of a patch, and from the first to the second.
  uint32_t columns = 0;
  uint32_t secondHalf = 0;
  std::array<uint32_t, warpSize> threadOffsets;
};

/// `.red`, which also gives each thread the extreme of what it loads.
struct Reduction {
  explicit Reduction(Syntax &syntax) {
    std::string name = syntax.takeOne({"min", "max"}).str();
    StringRef type = syntax.takeOne({"f32", "u32", "s32"});
    kept = type == "f32" && syntax.take("abs") ? 0x7fffffff : ~0U;
    combiner = Combiner::find(name + (syntax.take("NaN") ? ".NaN" : ""), type, /*flushes=*/false);
    syntax.require(combiner.has_value(), "this form of it is not known");
  }

  Row reduce(std::span<Row> rows) const {
    auto *total = reinterpret_cast<std::byte *>(rows.data());
    for (Row &row : rows) {
      for (uint32_t &word : row)
        word &= kept;
      combiner.value().combine(total, reinterpret_cast<std::byte *>(&row), total, sizeof row);
    }
    return rows.front();
  }

  std::optional<Combiner> combiner;
  uint32_t kept;
  Operand target;
};

/// All lanes must give the same address.
Result<Cell> readUniformly(const Step &step, const TensorAddress &address) {
  Row all = step.read(address.address).low;
  if (step.active != allLanes || !llvm::all_equal(all))
    return step.fault(Fault::IllegalOperand,
                      "does not give one address in tensor memory with all its lanes");
  return Cell::at(all[0]);
}

Action decodeTensorLoad(Syntax &syntax) {
  Layout layout(syntax, /*loads=*/true);
  std::optional<Reduction> reduction;
  if (syntax.take("red"))
    reduction.emplace(syntax);
  else
    syntax.takeOne({"b32"});
  Operands targets = syntax.destinations(b32, layout.registerCount);
  if (reduction)
    reduction->target = syntax.destinations(b32, 1).front();
  TensorAddress address(syntax);
  layout.takeSecondHalf(syntax);
  // The hardware makes a use of the registers wait, so only the memory needs `tcgen05.wait::ld`.
  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    Cell first = TILECHECK_GET(readUniformly(step, address));
    auto patches = TILECHECK_GET(layout.locate(step, first, "reads"));
    step.beginAccess({Access::Kind::Read}, step.warp.queue(Work::TensorLoads).issue(allLanes));
    std::array<Row, maxRegisters> rows;
    for (auto [part, patch] : llvm::enumerate(patches)) {
      TILECHECK_TRY(patch.touch(step));
      layout.gather(patch, layout.threadsOf(part), rows.data());
    }
    step.warp.registers.write(targets, rows.data(), allLanes);
    if (reduction)
      step.write(reduction->target, reduction->reduce(std::span(rows).first(targets.size())));
    return Flow::Next;
  };
}

Action decodeTensorStore(Syntax &syntax) {
  Layout layout(syntax, /*loads=*/false);
  syntax.takeOne({"b32"});
  TensorAddress address(syntax);
  layout.takeSecondHalf(syntax);
  Operands sources = syntax.sources(b32, layout.registerCount);
  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    Cell first = TILECHECK_GET(readUniformly(step, address));
    auto patches = TILECHECK_GET(layout.locate(step, first, "writes"));
    step.beginAccess({Access::Kind::Write}, step.warp.queue(Work::TensorStores).issue(allLanes));
    std::array<uint32_t, TensorMemory::columnCount * rowLanes> words;
    for (auto [part, patch] : llvm::enumerate(patches)) {
      if (layout.isPacked)
        std::copy_n(patch.words(), (patch.columns - 1) * rowLanes + patch.lanes, words.begin());
      for (auto [index, source] : llvm::enumerate(sources))
        layout.scatter(step.readWords(source), index, layout.threadsOf(part), words.data());
      TILECHECK_TRY(patch.store(step, words.data()));
    }
    return Flow::Next;
  };
}

} // namespace

Action decodeTensorMove(Syntax &syntax, bool loads) {
  return loads ? decodeTensorLoad(syntax) : decodeTensorStore(syntax);
}

// Each block of a pair copies from its own shared memory.
Action decodeTensorMemoryCopy(Syntax &syntax) {
  unsigned ctaGroup = syntax.takeCtaGroup();
  StringRef shape = syntax.takeOne({"128x256b", "128x128b", "64x128b", "32x128b"});
  // For each quarter of the lanes, which 32 lines it gets.
  std::array<unsigned, 4> sources{0, 1, 2, 3};
  if (shape == "32x128b") {
    syntax.takeOne({"warpx4"});
    sources = {};
  } else if (shape == "64x128b") {
    bool alternates = syntax.takeOne({"warpx2::02_13", "warpx2::01_23"}).ends_with("13");
    sources = alternates ? std::array{0U, 1U, 0U, 1U} : std::array{0U, 0U, 1U, 1U};
  }
  unsigned chunks = shape == "128x256b" ? 2 : 1;
  TensorAddress address(syntax);
  Operand descriptor = syntax.source(b64);
  return [=](Step &step) -> Result<Flow> {
    for (unsigned lane : step.lanes()) {
      PipelinedWork work = TILECHECK_GET(PipelinedWork::start(step, lane, ctaGroup));
      SharedMatrix matrix{.descriptor = TILECHECK_GET(readDescriptor(step, descriptor, lane)),
                          .chunks = chunks};
      for (Block *block : work.blocks())
        for (uint32_t quarter = 0; quarter < sources.size(); ++quarter) {
          std::array<Row, 8> rows;
          work.readShared(step);
          TILECHECK_TRY(matrix.read(step, *block, sources[quarter] * rowLanes,
                                    std::span(rows).first(4 * chunks)));
          Cell first = address.read(step, lane) + Cell{quarter * uint32_t{rowLanes}, 0};
          Patch patch =
              TILECHECK_GET(locatePatch(step, *block, first, rowLanes, 4 * chunks, "writes"));
          work.useTensorMemory(step, Access::Kind::Write);
          TILECHECK_TRY(patch.touch(step));
          for (unsigned column = 0; column < patch.columns; ++column)
            for (unsigned line = 0; line < rowLanes; ++line)
              patch.words()[column * rowLanes + line] =
                  rows[line / 8 * chunks + column / 4][line % 8 * 4 + column % 4];
        }
    }
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
