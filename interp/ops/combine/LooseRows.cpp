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

/// The lanes of a slice in one chunk.
class SliceLanes {
public:
  SliceLanes(const Slice &slice, size_t first, size_t count) : count(count) {
    size_t size = slice.whole.width, step = slice.step;
    stride = step == 1 || size % LooseRows::chunk == 0 ? 1 : size == 1 ? step : 0;
    size_t element = size == 1 ? first : first / size, lane = size == 1 ? 0 : first % size;
    for (size_t index = 0; index < (isEven() ? 1 : llvm::alignTo(count, width)); ++index) {
      places[index] = index < count ? (slice.first + element * step) * size + lane : places[0];
      lane = lane + 1 < size ? lane + 1 : 0;
      element += lane == 0;
    }
  }

  /// Fills whole vectors of `to`.
  void copy(Plane from, double *to) const {
    if (from.isWide)
      copy(static_cast<const double *>(from.lanes), to);
    else
      copy(static_cast<const float *>(from.lanes), to);
  }

private:
  bool isEven() const { return stride == 1 || (stride == 2 && width > 1); }

  template <typename T>
  [[gnu::flatten]] void copy(const T *from, double *to) const {
    const T *start = from + places[0];
    size_t lanes = count;
    if (stride == 1)
      for (size_t lane = 0; lane < lanes; lane += width)
        Doubles::read(start + lane, lanes - lane).store(to + lane);
#if HWY_TARGET != HWY_SCALAR
    else if (stride == 2)
      for (size_t lane = 0; lane < lanes; lane += width) {
        size_t span = 2 * (lanes - lane) - 1;
        Doubles first = Doubles::read(start + 2 * lane, span);
        Doubles second =
            span > width ? Doubles::read(start + 2 * lane + width, span - width) : first;
        Doubles(hn::ConcatEven(Tag<double>(), second.raw, first.raw)).store(to + lane);
      }
#endif
    else
      for (size_t lane = 0, end = llvm::alignTo(lanes, width); lane < end; ++lane)
        to[lane] = from[places[lane]];
  }

  size_t count;
  /// Between neighbours, or 0 if they are not evenly spaced.
  size_t stride;
  /// Only the first if `isEven`.
  size_t places[LooseRows::chunk];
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

  /// Sets the parameters from `parameter` on.
  void take(size_t parameter, const Slice &slice) {
    SliceLanes lanes(slice, chunk.first, count);
    for (const Tile &tile : slice.whole.rows) {
      LooseRows::Row &row = rows[parameter];
      lanes.copy(Plane::valuesOf(tile), row.values);
      if (tile.ranges) {
        RangeReader ranges(tile);
        lanes.copy(ranges.lows, row.lows);
        lanes.copy(ranges.highs, row.highs);
        values[parameter++] = Value::in(row, ~size_t{0});
        continue;
      }
      bool areAlike = true;
      for (size_t lane = 0; lane < count && areAlike; lane += width)
        areAlike = all(areIdentical(Doubles::load(row.values + lane), row.values[0]));
      values[parameter++] = {row.values, row.values, row.values, areAlike ? 0 : ~size_t{0}};
    }
  }

  bool runSteps() {
    return llvm::all_of(code.steps, [&](const Step &step) {
      return run(step, values, rows[step.result], Goal::RangesAndValues);
    });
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
    return llvm::all_of(
        steps, [&](const Step *step) { return run(*step, list, own[step->result], Goal::Ranges); });
  }

  /// With a pivot pinned, only the ranges change.
  enum class Goal : uint8_t { Ranges, RangesAndValues };

  template <bool isSingle>
  [[gnu::flatten, gnu::noinline]] static bool
  compute(const Step &step, bool areSame, const Value &left, const Value &right,
          LooseRows::Row &row, size_t lanes, Goal goal) {
    const Limits limits = isSingle ? singleLimits : Limits::of(step.type);
    const Value a = left, b = right;
    bool holds = true;
    loose::withRule(step.instruction->opcode, areSame, limits, [&](auto rule, auto op) HWY_ATTR {
      for (size_t lane = 0; lane < lanes; lane += width) {
        R range = rule(a.rangeAt(lane), b.rangeAt(lane));
        range.lo.store(row.lows + lane);
        range.hi.store(row.highs + lane);
        holds &= !any(range.mayBeNaN & range.hasNumbers());
        if (goal == Goal::Ranges)
          continue;
        Doubles x = a.valueAt(lane), y = b.valueAt(lane), value = roundTo(op(x, y), limits);
        value.store(row.values + lane);
        if (!all(isFinite(value))) [[unlikely]]
          holds &= !any(loose::overflows(x, y, value));
      }
    });
    return holds;
  }

  bool run(const Step &step, Values &list, LooseRows::Row &row, Goal goal) const {
    Value a = list[step.operands[0]], b = list[step.operands[1]];
    size_t mask = a.mask | b.mask | list[step.operands.back()].mask, lanes = mask ? count : 1;
    const Instruction &instruction = *step.instruction;
    bool areSame = instruction.operands[0] == instruction.operands[1], holds = true;
    list[step.result] = {goal == Goal::Ranges ? values[step.result].values : row.values, row.lows,
                         row.highs, mask};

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
      holds = (step.type == Scalar::F32 ? compute<true> : compute<false>)(step, areSame, a, b, row,
                                                                          lanes, goal);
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
    machine.take(0, left);
    machine.take(arity, right);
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
