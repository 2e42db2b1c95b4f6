// `tt.reduce`, `tt.scan` and `tt.map_elementwise`.
#include "interp/bounds/Combining.h"
#include "interp/bounds/Reductions.h"
#include "interp/ops/Handler.h"
#include "interp/ops/combine/Depth.h"
#include "interp/ops/combine/Orders.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Rearrange.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// The most that one thread's registers can hold along an axis.
constexpr size_t longestChain = 256;
constexpr unsigned randomOrders = 8;
/// The most lanes, times the length of the axis, for which all runs of elements are tried.
constexpr size_t mostRunLanes = size_t{1} << 20;

/// A shape as the dimensions before an axis, the axis, and those after it.
struct AxisSplit {
  AxisSplit(const Shape &shape, unsigned axis)
      : outer(laneCount(Shape(shape.begin(), shape.begin() + axis))), length(shape[axis]),
        inner(laneCount(Shape(shape.begin() + axis + 1, shape.end()))) {}

  int64_t outer, length, inner;
};

/// A reduction of a whole tile does not care how its lanes were shuffled.
Sequence gatherSequence(Frame &frame, const Instruction &instruction) {
  const Body &body = instruction.get<Body>();
  const Shape &shape = frame.operandType(instruction, 0).shape;
  auto [outer, length, inner] = AxisSplit(shape, body.axis);
  bool ignoresOrder = instruction.opcode == Opcode::Reduce && outer * inner == 1 &&
                      frame.commonShuffle(instruction);
  View view{body.isReverse ? (length - 1) * inner : 0,
            {{length, body.isReverse ? -inner : inner}, {outer, length * inner}, {inner, 1}}};
  Sequence sequence{{}, static_cast<size_t>(outer * inner)};
  for (Register operand : instruction.operands)
    sequence.rows.push_back(
        pick(ignoresOrder ? expand(frame.withValues(operand), shape) : frame.dense(operand), view));
  return sequence;
}

void setResults(Frame &frame, const Instruction &instruction, const Sequence &sequence) {
  const Body &body = instruction.get<Body>();
  auto [outer, length, inner] = AxisSplit(frame.operandType(instruction, 0).shape, body.axis);
  int64_t width = outer * inner;
  View view{body.isReverse ? (length - 1) * width : 0,
            {{outer, inner}, {length, body.isReverse ? -width : width}, {inner, 1}}};
  for (auto [index, row] : llvm::enumerate(sequence.rows))
    frame.setResult(instruction,
                    shaped(instruction.opcode == Opcode::Scan ? pick(row, view) : row,
                           frame.resultType(instruction, index).shape),
                    index);
}

Result<Sequence> inFirstOrder(Orders orders, const Instruction &instruction,
                              const Sequence &input) {
  return instruction.opcode == Opcode::Scan ? orders.scanPairs(input)
                                            : orders.reduceNeighbours(input);
}

/// Sums have a bound that holds for every order.
Result<Sequence> boundSums(const Frame &frame, Combiner &combiner, const Instruction &instruction,
                           const Sequence &input) {
  Sequence plain = input;
  for (Tile &row : plain.rows)
    row.dropRanges();
  Sequence result =
      TILECHECK_GET(inFirstOrder(Orders(combiner, Domain::Concrete), instruction, plain));

  for (auto [terms, row] : llvm::zip_equal(input.rows, result.rows))
    (instruction.opcode == Opcode::Scan ? boundPrefixSums : boundTotals)(
        terms, {.length = input.length(), .inner = input.width}, depthOf(frame, instruction), row);
  return result;
}

/// Any other combiner is tried in several orders. That is evidence and not proof, so a mismatch is
/// judged again with more of them.
Result<Sequence> boundByOrders(Frame &frame, Combiner &combiner, const Instruction &instruction,
                               Sequence input) {
  for (Tile &row : input.rows)
    unroundRanges(row);
  Orders orders(combiner, Domain::Loose);
  Sequence result = TILECHECK_GET(inFirstOrder(orders, instruction, input));
  auto include = [&](const Result<Sequence> &other) -> Status {
    TILECHECK_TRY(other);
    includeOrder(result, *other);
    return {};
  };

  bool isThorough = frame.machine.isThorough;
  frame.machine.hasSampledOrders = true;
  if (instruction.opcode == Opcode::Scan) {
    TILECHECK_TRY(include(orders.scanDoubling(input)));
    for (size_t chain = 2; isThorough && chain <= longestChain; chain *= 4)
      TILECHECK_TRY(include(orders.scanChains(input, chain)));
  } else {
    TILECHECK_TRY(include(orders.reduceHalves(input)));
    TILECHECK_TRY(include(orders.reduceChains(input, usualChain)));
    if (isThorough)
      TILECHECK_TRY(include(orders.reduceChains(input, longestChain)));
    Random random(0);
    for (unsigned round = 0; isThorough && round < randomOrders; ++round)
      TILECHECK_TRY(include(orders.reduceChains(input.at(random.permutation(input.length())),
                                                size_t{1} << round % 6)));
  }
  if (isThorough && orders.hasSeenLargeFloats() &&
      input.rows[0].count * input.length() <= mostRunLanes) {
    Sequence prefixes = TILECHECK_GET(orders.scanAllRuns(input));
    includeOrder(result, prefixes.slice(input.length() - result.length(), result.length()));
  }

  spreadOrderTaints(result);
  for (Tile &row : result.rows)
    encloseRanges(row);
  return result;
}

/// One of the orders that a layout could give, by the seed of a perturbed run.
Result<Sequence> inSampledOrder(Frame &frame, Combiner &combiner, const Instruction &instruction,
                                const Sequence &input) {
  Orders orders(combiner, Domain::Bounded);
  uint64_t seed = frame.machine.perturbation->seed;
  size_t perThread =
      std::bit_ceil(std::max<size_t>(usualChain, input.rows[0].count / frame.threadCount()));
  if (instruction.opcode == Opcode::Scan)
    return seed % 3 == 0 ? orders.scanPairs(input)
           : seed % 3 == 1
               ? orders.scanDoubling(input)
               : orders.scanChains(input, std::max(perThread, input.length() / perThread));
  size_t chain = std::array<size_t, 3>{1, usualChain, perThread}[seed % 3];
  // The first three keep neighbours together, as a vector load does.
  return orders.reduceChains(seed < 3 ? input : input.at(Random(seed).permutation(input.length())),
                             chain);
}

Result<Sequence> combineSequence(Frame &frame, const Instruction &instruction,
                                 const Sequence &input) {
  const BodyFacts &facts = frame.machine.executable.bodyFactsOf(instruction);
  Combiner combiner(frame, instruction);
  if (!frame.isBounded() || facts.isOrderFree || input.length() == 1)
    return inFirstOrder(Orders(combiner, frame.domain), instruction, input);
  if (frame.machine.perturbation && Perturbation::picksOrder(facts.isFloatSum, input.rows[0].type))
    return inSampledOrder(frame, combiner, instruction, input);
  return facts.isFloatSum ? boundSums(frame, combiner, instruction, input)
                          : boundByOrders(frame, combiner, instruction, input);
}

Status reduceOrScan(Frame &frame, const Instruction &instruction) {
  Sequence result =
      TILECHECK_GET(combineSequence(frame, instruction, gatherSequence(frame, instruction)));
  setResults(frame, instruction, result);
  return {};
}

/// The body takes `pack` neighbouring lanes of the first operand, then of the second, and so on.
Status map(Frame &frame, const Instruction &instruction) {
  const Shape &shape = frame.resultType(instruction).shape;
  int64_t pack = instruction.get<Body>().pack;
  auto groups = static_cast<int64_t>(laneCount(shape)) / pack;
  if (groups * pack != static_cast<int64_t>(laneCount(shape)))
    return frame.fail(Failure::Kind::Inconclusive, instruction,
                      "has a pack that does not divide its lanes");
  Rows parameters;
  for (Register operand : instruction.operands) {
    Tile tile = frame.dense(operand);
    for (int64_t member = 0; member < pack; ++member)
      parameters.push_back(pick(tile, View{member, {{groups, pack}}}));
  }
  Rows rows = TILECHECK_GET(Combiner(frame, instruction).run(parameters, frame.domain));
  for (size_t index = 0; index < instruction.results.size(); ++index) {
    Tile members = concatenate(llvm::ArrayRef(rows).slice(index * pack, pack));
    frame.setResult(instruction,
                    shaped(pick(members, View{0, {{groups, 1}, {pack, groups}}}), shape), index);
  }
  return {};
}

} // namespace

Handler combineHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Reduce:
  case Opcode::Scan: return reduceOrScan;
  case Opcode::Map: return map;
  default: return nullptr;
  }
}

} // namespace tilecheck
