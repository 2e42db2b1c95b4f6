// The ops whose results differ between the threads of a program.
#include "interp/lower/Distribution.h"
#include "interp/lower/Upcast.h"
#include "interp/lower/onchip/Buffers.h"
#include "interp/mathlib/LaneFunction.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/AmdOps.h"
#include "support/Text.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

/// Ping-pong scheduling reads the number of a thread or a warp to hold back half of the warps. A
/// program has no threads here, so the number may decide nothing else.
Status lowerThreadNumber(Lowering &lowering, Operation *op) {
  SetVector<Operation *> users(op->user_begin(), op->user_end());
  for (size_t index = 0; index < users.size(); ++index) {
    Operation *user = users[index];
    if (!isa<amdg::CondBarrierOp>(user) &&
        !isa_and_present<arith::ArithDialect>(user->getDialect()))
      return lowering.unsupported(user, concat("use of `", op->getName().getStringRef().str(),
                                               "`, which differs by thread"));
    users.insert(user->user_begin(), user->user_end());
  }
  return lowering.direct(op, Opcode::Poison);
}

Status lowerWarpId(Lowering &lowering, ttg::WarpIdOp op) {
  if (lowering.plan.threads && lowering.plan.threads == threadsOf(lowering.module, 1) &&
      !hasOp<ttg::WarpSpecializeOp, nvws::WarpGroupOp>(lowering.module))
    return lowering.direct(op, Opcode::Constant, ConstantBits{{0}});
  return lowerThreadNumber(lowering, op);
}

Register gatherRow(Builder &builder, Register row, std::vector<uint64_t> positions) {
  Shape shape{static_cast<int64_t>(positions.size())};
  Register indices = builder.compute(Opcode::Constant, {}, numbers(Scalar::I32, shape),
                                     ConstantBits{std::move(positions)});
  return builder.compute(Opcode::Gather, {row, indices},
                         numbers(builder.typeOf(row).element, shape), Axis{0});
}

/// A row with a lane for each thread, for each register that holds a part of `value`.
Registers takeApart(Builder &builder, Register value, const Distribution &distribution) {
  auto lanes = static_cast<int64_t>(laneCount(builder.shapeOf(value)));
  Register row = builder.reshape(builder.toNumbers(value), {lanes});
  Registers rows;
  for (uint32_t first : distribution.byRegister) {
    std::vector<uint64_t> positions(distribution.byThread.begin(), distribution.byThread.end());
    for (uint64_t &position : positions)
      position ^= first;
    rows.push_back(gatherRow(builder, row, std::move(positions)));
  }
  return rows;
}

/// The opposite. Threads that hold the same element must agree on it, so any of them will do.
Register putTogether(Builder &builder, Registers rows, const Distribution &distribution,
                     const TileType &type) {
  auto threads = static_cast<int64_t>(distribution.byThread.size());
  for (int64_t length = threads; rows.size() > 1; length *= 2, rows.resize(rows.size() / 2))
    for (size_t pair = 0; pair < rows.size() / 2; ++pair)
      rows[pair] = alternate(builder, rows[2 * pair], rows[2 * pair + 1], 0);
  std::vector<uint64_t> positions(laneCount(type.shape));
  for (auto [index, first] : llvm::enumerate(distribution.byRegister))
    for (auto [thread, flips] : llvm::enumerate(distribution.byThread))
      positions[first ^ flips] = index * threads + thread;
  return builder.fromNumbers(
      builder.reshape(gatherRow(builder, rows[0], std::move(positions)), type.shape), type);
}

/// Each thread runs the text once, with an operand for each of its registers.
Status lowerInlineAsm(Lowering &lowering, ttg::InlineAsmOp op) {
  if (op.getOutputs().empty() ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ttg::MemDescType>))
    return lowering.unsupported(op, "`ttg.inline_asm` with no result, or with a buffer");
  if (lowering.isInBody)
    return lowering.unsupported(op, "`ttg.inline_asm` in the body of a reduce, scan or map");
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  SmallVector<Distribution> distributions;
  size_t threads = 1;
  for (Type type : types) {
    std::optional<Distribution> found = findScalar(type) ? distributionOf(type) : std::nullopt;
    if (found && isa<RankedTensorType>(type) && threads == 1)
      threads = found->byThread.size();
    if (!found || (isa<RankedTensorType>(type) && found->byThread.size() != threads))
      return lowering.unsupported(
          op,
          "`ttg.inline_asm` on a tensor whose layout is not blocked, linear or a slice of those");
    distributions.push_back(std::move(*found));
  }
  for (Distribution &each : distributions)
    each.byThread.resize(threads);

  Registers inputs, outputs;
  for (auto [operand, distribution] : llvm::zip(op.getValues(), distributions))
    inputs.append(takeApart(lowering, lowering[operand], distribution));
  auto ofResults = ArrayRef(distributions).take_back(op->getNumResults());
  for (auto [type, distribution] : llvm::zip_equal(op->getResultTypes(), ofResults))
    for (size_t index = 0; index < distribution.byRegister.size(); ++index)
      outputs.push_back(
          lowering.newRegister(numbers(scalarOf(type), {static_cast<int64_t>(threads)})));
  auto scalarsOf = [&](RegisterList rows) {
    return llvm::map_to_vector(rows, [&](Register row) { return lowering.typeOf(row).element; });
  };
  auto function = compileInlineAssembly(op.getAsmString(), op.getConstraints(), 1,
                                        scalarsOf(inputs), scalarsOf(outputs));
  if (!function)
    return lowering.module.failureAt(op, function.failure().kind, function.failure().message);
  lowering.emit(Opcode::Apply, inputs, outputs, Callee{*function});

  RegisterList rest = outputs;
  for (auto [result, distribution] : llvm::zip_equal(op.getOutputs(), ofResults)) {
    size_t count = distribution.byRegister.size();
    lowering.bind(result, putTogether(lowering, Registers(rest.take_front(count)), distribution,
                                      tileTypeOf(result.getType())));
    rest = rest.drop_front(count);
  }
  return {};
}

} // namespace

void addThreadRules(Rules &rules) {
  rules.add(
      +[](Lowering &lowering, rocdl::ThreadIdOp op) { return lowerThreadNumber(lowering, op); });
  rules.add(lowerWarpId);
  rules.add(lowerInlineAsm);
}

} // namespace tilecheck::lower
