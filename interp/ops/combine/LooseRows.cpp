#include "interp/ops/combine/LooseRows.h"

#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"

#define HWY_TARGET_INCLUDE "interp/ops/combine/LooseRows.cpp"
#include <hwy/foreach_target.h>

#include "interp/bounds/Cursor-inl.h"
#include "interp/range/Loose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {
namespace {

using At = Cursor<Doubles>;
using R = Range<Doubles>;
using Step = RowCode::Step;

constexpr size_t width = Doubles::width;

/// Where a value of the body lies. A NaN stands for itself alone.
struct Value {
  const double *values, *lows, *highs;
  /// Applied to a lane's number. It is 0 if all lanes are alike, and then only one vector is held.
  size_t mask;

  static Value in(const LooseRows::Row &row, size_t mask) {
    return {row.values, row.lows, row.highs, mask};
  }

  Doubles valueAt(size_t lane) const { return Doubles::load(values + (lane & mask)); }
  R rangeAt(size_t lane) const {
    return R::of(Doubles::load(lows + (lane & mask)), Doubles::load(highs + (lane & mask)));
  }
};
using Values = llvm::SmallVector<Value, 32>;

void put(LooseRows::Row &row, size_t lane, Doubles value, const R &range) {
  value.store(row.values + lane);
  range.lo.store(row.lows + lane);
  range.hi.store(row.highs + lane);
}

/// A vector's worth of the lanes of a slice, from `at` on.
class SliceCursor {
public:
  SliceCursor(const Slice &slice, At at) : left(at.left) {
    size_t size = slice.whole.width, step = slice.step;
    auto placeOf = [&](size_t lane) {
      return (slice.first + lane / size * step) * size + lane % size;
    };
    isWhole = step == 1 || size % width == 0;
    isEveryOther = size == 1 && step == 2;
    places[0] = step == 1 || size == 1 ? slice.first * size + at.first * step : placeOf(at.first);
    for (size_t lane = 1; !isWhole && !isEveryOther && lane < width; ++lane)
      places[lane] = lane >= left ? places[0]
                     : size == 1  ? places[0] + lane * step
                                  : placeOf(at.first + lane);
  }

  Doubles read(Plane plane) const {
    if (isWhole)
      return At{places[0], left}.read(plane);
#if HWY_TARGET != HWY_SCALAR
    if (isEveryOther) {
      size_t span = 2 * left - 1;
      Doubles first = At{places[0], span}.read(plane);
      Doubles second = span > width ? At{places[0] + width, span - width}.read(plane) : first;
      return hn::ConcatEven(Tag<double>(), second.raw, first.raw);
    }
#endif
    double lanes[width];
    for (size_t lane = 0; lane < width; ++lane)
      lanes[lane] = plane.isWide ? static_cast<double *>(plane.lanes)[places[lane]]
                                 : static_cast<float *>(plane.lanes)[places[lane]];
    return Doubles::load(lanes);
  }

private:
  size_t left, places[width];
  bool isWhole, isEveryOther;
};

/// Runs a body on one chunk of lanes at a time.
class Machine {
public:
  explicit Machine(const LooseRows &body)
      : body(body), code(*body.code), rows(body.rows.as<LooseRows::Row>()),
        values(code.valueCount) {
    for (const RowCode::Uniform &uniform : code.uniforms)
      values[uniform.value] = Value::in(rows[uniform.value], 0);
  }

  void begin(At at) {
    chunk = at;
    count = std::min(at.left, LooseRows::chunk);
  }

  [[gnu::flatten]] void take(size_t parameter, const Slice &slice, const Tile &tile) {
    LooseRows::Row &row = rows[parameter];
    RangeReader ranges(tile);
    Plane own = Plane::valuesOf(tile);
    bool hasRanges = bool(tile.ranges);
    auto areAlike = Doubles::Mask::of(!hasRanges);
    Doubles first = 0.0;
    for (size_t lane = 0; lane < count; lane += width) {
      SliceCursor at(slice, {chunk.first + lane, chunk.left - lane});
      Doubles value = at.read(own);
      value.store(row.values + lane);
      first = lane == 0 ? value[0] : first;
      areAlike = areAlike & areIdentical(value, first);
      if (hasRanges) {
        at.read(ranges.lows).store(row.lows + lane);
        at.read(ranges.highs).store(row.highs + lane);
      }
    }
    size_t mask = all(areAlike) ? 0 : ~size_t{0};
    values[parameter] =
        hasRanges ? Value::in(row, mask) : Value{row.values, row.values, row.values, mask};
  }

  bool runSteps() {
    return llvm::all_of(code.steps,
                        [&](const Step &step) { return run(step, values, rows[step.result]); });
  }

  /// The results, narrowed at each pivot that has a range.
  bool finish(Values &results) {
    results.clear();
    for (unsigned result : code.results)
      results.push_back(values[result]);
    for (auto [pivot, steps] : llvm::zip_equal(body.facts->pivots, body.dependents)) {
      if (values[pivot.parameter].lows == values[pivot.parameter].highs)
        continue;
      std::array<Values, 2> atEnds{values, values};
      if (!runPinned(pivot.parameter, End::Low, steps, atEnds[0]) ||
          !runPinned(pivot.parameter, End::High, steps, atEnds[1]))
        return false;
      for (unsigned index : pivot.results.set_bits()) {
        Value x = results[index], low = atEnds[0][code.results[index]],
              high = atEnds[1][code.results[index]];
        LooseRows::Row &row = rows[3 * code.valueCount + index];
        forEachLane(count, [=, &row](size_t lane) HWY_ATTR {
          Doubles value = x.valueAt(lane);
          put(row, lane, value,
              loose::narrowed(x.rangeAt(lane), value, low.rangeAt(lane), high.rangeAt(lane)));
        });
        results[index] = Value::in(row, ~size_t{0});
      }
    }
    return true;
  }

  [[gnu::flatten]] void give(Value value, const Tile &tile, RangeWriter &ranges) const {
    for (size_t lane = 0; lane < count; lane += width) {
      At at{chunk.first + lane, chunk.left - lane};
      at.write(Plane::valuesOf(tile), value.valueAt(lane));
      at.write(ranges, value.rangeAt(lane));
    }
  }

private:
  template <typename Body>
  [[gnu::flatten, gnu::noinline]] static void forEachLane(size_t count, Body body) {
    for (size_t lane = 0; lane < count; lane += width)
      body(lane);
  }

  bool runPinned(size_t pivot, End end, llvm::ArrayRef<const Step *> steps, Values &list) {
    LooseRows::Row *own = rows + (end == End::Low ? 1 : 2) * code.valueCount;
    forEachLane(count, [wide = list[pivot], end, &row = own[pivot]](size_t lane) HWY_ATTR {
      put(row, lane, wide.valueAt(lane), loose::pinned(wide.rangeAt(lane), end));
    });
    list[pivot] = Value::in(own[pivot], ~size_t{0});
    return llvm::all_of(steps,
                        [&](const Step *step) { return run(*step, list, own[step->result]); });
  }

  bool run(const Step &step, Values &list, LooseRows::Row &row) const {
    Value a = list[step.operands[0]], b = list[step.operands[1]];
    size_t mask = a.mask | b.mask | list[step.operands.back()].mask, lanes = mask ? count : 1;
    const Instruction &instruction = *step.instruction;
    bool areSame = instruction.operands[0] == instruction.operands[1], holds = true;
    list[step.result] = Value::in(row, mask);

    if (instruction.opcode == Opcode::Select) {
      forEachLane(lanes, [=, c = list[step.operands[2]], &row](size_t lane) HWY_ATTR {
        auto isTrue = a.valueAt(lane) != 0.0;
        put(row, lane, choose(isTrue, b.valueAt(lane), c.valueAt(lane)),
            choose(isTrue, b.rangeAt(lane), c.rangeAt(lane)));
      });
    } else if (instruction.opcode == Opcode::CmpF) {
      forEachLane(lanes, [=, &row, &holds,
                          predicate = instruction.get<FloatPredicate>()](size_t lane) HWY_ATTR {
        auto isTrue = mayCompareAs(true, R::point(a.valueAt(lane)), R::point(b.valueAt(lane)),
                                   predicate, areSame);
        R x = a.rangeAt(lane), y = b.rangeAt(lane);
        holds &= !any((isTrue & mayCompareAs(false, x, y, predicate, areSame)) |
                      (~isTrue & mayCompareAs(true, x, y, predicate, areSame)));
        choose(isTrue, 1.0, 0.0).store(row.values + lane);
      });
    } else {
      const Limits &limits = Limits::of(step.type);
      loose::withRule(instruction.opcode, areSame, limits, [&](auto rule, auto op) HWY_ATTR {
        forEachLane(lanes, [=, &row, &holds, &limits](size_t lane) HWY_ATTR {
          Doubles x = a.valueAt(lane), y = b.valueAt(lane), value = roundTo(op(x, y), limits);
          R range = rule(a.rangeAt(lane), b.rangeAt(lane));
          put(row, lane, value, range);
          if (!all(isFinite(value) & ~range.mayBeNaN)) [[unlikely]]
            holds &= !any(loose::overflows(x, y, value) | (range.mayBeNaN & range.hasNumbers()));
        });
      });
    }
    return holds;
  }

  const LooseRows &body;
  const RowCode &code;
  LooseRows::Row *rows;
  Values values;
  At chunk{};
  size_t count = 0;
};

} // namespace

bool runLooseRows(const LooseRows &body, const Slice &left, const Slice &right, Rows &results) {
  size_t count = left.count * left.whole.width, arity = body.types.size();
  llvm::SmallVector<RangeWriter, 3> ranges;
  for (Scalar type : body.types)
    ranges.emplace_back(results.emplace_back(Tile::row(type, count)), RangeWriter::Ends::Wide);
  Machine machine(body);
  Values values;
  for (size_t first = 0; first < count; first += LooseRows::chunk) {
    machine.begin({first, count - first});
    for (size_t index = 0; index < arity; ++index) {
      machine.take(index, left, left.whole.rows[index]);
      machine.take(arity + index, right, right.whole.rows[index]);
    }
    if (!machine.runSteps() || !machine.finish(values))
      return false;
    for (size_t index = 0; index < arity; ++index)
      machine.give(values[index], results[index], ranges[index]);
  }
  for (size_t index = 0; index < arity; ++index)
    results[index].setEnds(ranges[index].take());
  return true;
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {
namespace {

bool hasRule(const RowCode::Step &step) {
  using enum Opcode;
  Opcode opcode = step.instruction->opcode;
  return opcode == CmpF ||
         (isFloat(step.type) &&
          llvm::is_contained({AddF, SubF, MulF, DivF, PreciseDivF, Select}, opcode));
}

llvm::SmallVector<const RowCode::Step *, 8> stepsBetween(const RowCode &code,
                                                         const BodyFacts::Pivot &pivot) {
  llvm::SmallBitVector depends(code.valueCount), isNeeded(code.valueCount);
  depends.set(pivot.parameter);
  for (const RowCode::Step &step : code.steps)
    depends[step.result] = llvm::any_of(step.operands, [&](unsigned x) { return depends.test(x); });
  for (unsigned index : pivot.results.set_bits())
    isNeeded.set(code.results[index]);
  llvm::SmallVector<const RowCode::Step *, 8> steps;
  for (const RowCode::Step &step : llvm::reverse(code.steps)) {
    if (!isNeeded[step.result] || !depends[step.result])
      continue;
    steps.insert(steps.begin(), &step);
    for (unsigned operand : step.operands)
      isNeeded.set(operand);
  }
  return steps;
}

} // namespace

std::optional<LooseRows> LooseRows::of(Frame &frame, const Instruction &owner) {
  const Executable &executable = frame.machine.executable;
  const std::optional<RowCode> &code = executable.rowCode.at(executable.labelOf(owner));
  if (!code || !llvm::all_of(code->steps, hasRule))
    return std::nullopt;
  LooseRows body{&*code, &executable.bodyFactsOf(owner)};
  for (Register operand : owner.operands)
    body.types.push_back(frame.typeOf(operand).element);
  if (!llvm::all_of(body.types, isFloat))
    return std::nullopt;
  for (const BodyFacts::Pivot &pivot : body.facts->pivots)
    body.dependents.push_back(stepsBetween(*code, pivot));
  body.rows = Storage((3 * code->valueCount + code->results.size()) * sizeof(Row));
  for (const RowCode::Uniform &uniform : code->uniforms) {
    Tile tile = uniform.constant ? Tile::scalar(frame.resultType(*uniform.constant).element,
                                                uniform.constant->get<ConstantBits>().lanes[0])
                                 : frame[uniform.outer];
    if (!tile.values || tile.count != 1 || !tile.isCertain() || tile.exprs)
      return std::nullopt;
    Row &row = body.rows.as<Row>()[uniform.value];
    for (double *lanes : {row.values, row.lows, row.highs})
      std::fill_n(lanes, chunk, isFloat(tile.type) ? tile.number(0) : double(tile.integer(0)));
  }
  return body;
}

bool LooseRows::run(const Slice &left, const Slice &right, Rows &results) const {
  auto isPlain = [](const Tile &row) {
    return !row.taints && !row.exprs && !(row.ranges && row.ranges->nans);
  };
  return llvm::all_of(left.whole.rows, isPlain) && llvm::all_of(right.whole.rows, isPlain) &&
         TILECHECK_DISPATCH(runLooseRows)(*this, left, right, results);
}

} // namespace tilecheck
#endif
