#include "interp/explain/LaneFlow.h"

#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

size_t strideOf(const Shape &shape, unsigned axis) {
  return laneCount(Shape(shape.begin() + axis + 1, shape.end()));
}

class MarkFlow {
public:
  MarkFlow(Frame &frame, const Instruction &instruction, size_t index,
           llvm::ArrayRef<const Marks *> in)
      : frame(frame), instruction(instruction), index(index), in(in),
        shape(frame.resultType(instruction, index).shape), out(laneCount(shape)) {}

  Marks run() {
    switch (instruction.opcode) {
    case Opcode::Select: choose(0, 1, 2); break;
    case Opcode::Load:
      if (in.size() > 2)
        choose(1, std::nullopt, 2);
      break;
    case Opcode::AtomicRMW:
    case Opcode::AtomicCAS: break;
    case Opcode::Broadcast: broadcast(); break;
    case Opcode::Trans: transpose(); break;
    case Opcode::Cat: fill([&](size_t lane) { return catenated(lane); }); break;
    case Opcode::Join: fill([&](size_t lane) { return at(lane % 2, lane / 2); }); break;
    case Opcode::Split: fill([&](size_t lane) { return at(0, 2 * lane + index); }); break;
    case Opcode::Gather: gather(); break;
    case Opcode::Reduce:
    case Opcode::Scan: combine(); break;
    case Opcode::Dot:
    case Opcode::DotScaled: dot(); break;
    default:
      for (size_t operand = 0; operand < in.size(); ++operand)
        if (laneCount(shapeOf(operand)) == out.size())
          fill([&](size_t lane) { return at(operand, lane); });
        else
          spread(operand);
    }
    return std::move(out);
  }

private:
  const Shape &shapeOf(size_t operand) const {
    return frame.operandType(instruction, operand).shape;
  }
  uint32_t at(size_t operand, size_t lane) const { return markAt(*in[operand], lane); }

  template <typename Rule>
  void fill(Rule rule) {
    for (size_t lane = 0; lane < out.size(); ++lane)
      out[lane] = std::max(out[lane], rule(lane));
  }

  void spread(size_t operand) {
    if (!in[operand]->empty())
      fill([all = *llvm::max_element(*in[operand])](size_t) { return all; });
  }

  void walk(const View &view) {
    size_t lane = 0;
    view.forEachRun([&](int64_t first, size_t size, int64_t stride) {
      for (size_t i = 0; i < size; ++i)
        out[lane++] = at(0, first + static_cast<int64_t>(i) * stride);
    });
  }

  void choose(size_t by, std::optional<size_t> ifTrue, size_t ifFalse) {
    Tile condition = frame.dense(instruction.operands[by]);
    fill([&](size_t lane) {
      if (!condition.integer(lane % condition.count))
        return std::max(at(by, lane), at(ifFalse, lane));
      return ifTrue ? std::max(at(by, lane), at(*ifTrue, lane)) : 0;
    });
  }

  void broadcast() { walk(viewOf(shape, allDimensions(shapeOf(0)))); }

  void transpose() {
    View to;
    for (unsigned d : instruction.get<Permutation>().order)
      to.axes.push_back({shapeOf(0)[d], static_cast<int64_t>(strideOf(shapeOf(0), d))});
    walk(to);
  }

  uint32_t catenated(size_t lane) const {
    size_t first = laneCount(shapeOf(0));
    return lane < first ? at(0, lane) : at(1, lane - first);
  }

  void gather() {
    unsigned axis = instruction.get<Axis>().index;
    size_t inner = strideOf(shape, axis);
    size_t length = shapeOf(0)[axis];
    Tile indices = frame.dense(instruction.operands[1]);
    fill([&](size_t lane) {
      size_t place = indices.bits(lane);
      size_t from = (lane / inner / shape[axis] * length + place) * inner + lane % inner;
      return std::max(at(1, lane), place < length ? at(0, from) : 0);
    });
  }

  void combine() {
    const Body &body = instruction.get<Body>();
    size_t inner = strideOf(shapeOf(0), body.axis);
    size_t length = shapeOf(0)[body.axis];
    for (size_t line = 0, lines = laneCount(shapeOf(0)) / length; line < lines; ++line) {
      uint32_t running = 0;
      for (size_t step = 0; step < length; ++step) {
        size_t place = body.isReverse ? length - 1 - step : step;
        size_t lane = (line / inner * length + place) * inner + line % inner;
        for (size_t operand = 0; operand < in.size(); ++operand)
          running = std::max(running, at(operand, lane));
        out[instruction.opcode == Opcode::Scan ? lane : line] = running;
      }
    }
  }

  void dot() {
    size_t columns = shape.back();
    size_t rows = out.size() / columns;
    size_t rowsPerBatch = shape[shape.size() - 2];
    size_t batches = rows / rowsPerBatch;
    Marks ofRow(rows);
    Marks ofColumn(batches * columns);
    const Marks &a = *in[0];
    const Marks &b = *in[1];
    for (size_t lane = 0; lane < a.size(); ++lane) {
      uint32_t &mark = ofRow[lane * rows / a.size()];
      mark = std::max(mark, a[lane]);
    }
    // Operands of four bits may be packed along the rows or the columns.
    size_t stored = shapeOf(1).back();
    for (size_t lane = 0; lane < b.size(); ++lane) {
      uint32_t &mark = ofColumn[lane * batches / b.size() * columns + lane % stored];
      mark = std::max(mark, b[lane]);
    }
    size_t rowPacking = a.empty() ? 1 : rowsPerBatch / shapeOf(0)[shape.size() - 2];
    fill([&](size_t lane) {
      size_t row = lane / columns;
      size_t column = row / rowsPerBatch * columns + lane % columns * stored / columns;
      auto first = ofRow.begin() + static_cast<ptrdiff_t>(row / rowPacking * rowPacking);
      return std::max({*std::max_element(first, first + static_cast<ptrdiff_t>(rowPacking)),
                       ofColumn[column], at(2, lane)});
    });
    for (size_t scale = 3; scale < in.size(); ++scale)
      spread(scale);
  }

  Frame &frame;
  const Instruction &instruction;
  size_t index;
  llvm::ArrayRef<const Marks *> in;
  const Shape &shape;
  Marks out;
};

} // namespace

Marks flowMarks(Frame &frame, const Instruction &instruction, size_t index,
                llvm::ArrayRef<const Marks *> operands) {
  if (llvm::all_of(operands, std::mem_fn(&Marks::empty)))
    return {};
  return MarkFlow(frame, instruction, index, operands).run();
}

void MarkedRegisters::set(Register value, Marks lanes) {
  marks[value] = llvm::all_of(lanes, std::logical_not()) ? Marks() : std::move(lanes);
}

Marks MarkedRegisters::flow(Frame &frame, const Instruction &instruction, size_t index) const {
  llvm::SmallVector<const Marks *, 4> operands;
  for (Register operand : instruction.operands)
    operands.push_back(&marks[operand]);
  return flowMarks(frame, instruction, index, operands);
}

void MarkedRegisters::move(const Instruction &instruction) {
  llvm::SmallVector<Marks, 8> moving;
  for (Register source : instruction.operands)
    moving.push_back(marks[source]);
  for (auto [destination, lanes] : llvm::zip_equal(instruction.results, moving))
    marks[destination] = std::move(lanes);
}

} // namespace tilecheck
