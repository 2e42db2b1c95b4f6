// Calls, branches and loops, and the ops that check or print values.
#include "interp/lower/BlockOrder.h"
#include "interp/lower/Lowering.h"
#include "interp/plan/Opcode.h"
#include "interp/plan/Probe.h"
#include "ir/dialect/ChannelOps.h"
#include "ir/dialect/GpuOps.h"
#include "support/Text.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

/// The registers that the terminator of `region`'s one block is given.
Result<Registers> lowerOnlyBlock(Lowering &lowering, Region &region, RegisterList arguments) {
  uint32_t site = lowering.site;
  lowering.bind(region.getArguments(), arguments);
  TILECHECK_TRY(lowering.lowerBlock(region.front()));
  lowering.site = site;
  return lowering.partsOf(region.front().getTerminator()->getOperands());
}

bool leavesRegion(Operation *op) {
  return isa<tt::ReturnOp, tt::ReduceReturnOp, tt::ScanReturnOp, tt::MapReturnOp, ttg::MaskReturnOp,
             ttg::WarpYieldOp, ttg::WarpReturnOp, nvws::WarpGroupYieldOp, nvws::WarpGroupReturnOp,
             scf::YieldOp>(op);
}

/// A region whose blocks branch to each other, as one construct with others inside it.
class BlockGraph {
public:
  explicit BlockGraph(Lowering &lowering) : lowering(lowering), construct(lowering) {}

  Result<Registers> lower(Region &region, RegisterList arguments, TypeRange resultTypes) {
    uint32_t site = lowering.site;
    results = lowering.newRegisters(resultTypes);
    lowering.bind(region.getArguments(), arguments);
    BlockOrder order(region);
    for (Block *block : order.blocks) {
      labels[block] = lowering.nextLabel();
      if (auto values = order.decided.find(block); values != order.decided.end())
        lowering.emit(Opcode::Merge, computed(lowering.partsOf(values->second)), {});
      TILECHECK_TRY(lowering.lowerBlock(*block));
      TILECHECK_TRY(lowerTerminator(block->getTerminator()));
      branches.resize(construct.branchLabels().size(), block);
    }
    labels[nullptr] = lowering.nextLabel();
    for (auto [jump, target] : jumps)
      lowering.attributeAt<Destination>(jump).label = labels.at(target);
    lowering.site = site;
    construct.merge(computed(results));
    for (auto [branch, block] : llvm::zip_equal(construct.branchLabels(), branches))
      if (BlockOrder::Span span = order.spans.lookup(block); span.join) {
        Fork &fork = lowering.attributeAt<Fork>(branch);
        fork.begin = labels.at(span.first);
        fork.merge = labels.at(span.join);
      }
    return results;
  }

private:
  /// In a body, tensors are never computed.
  Registers computed(Registers values) const {
    if (lowering.isInBody)
      llvm::erase_if(values, [&](Register value) { return !lowering.shapeOf(value).empty(); });
    return values;
  }

  /// A null `target` is the end of the region.
  void jump(Block *target, ValueRange values) {
    // In reverse post-order, the first branch to a block comes before the block.
    if (target && entered.insert(target).second)
      lowering.define(target->getArguments());
    lowering.move(computed(lowering.partsOf(values)),
                  computed(target ? lowering.partsOf(target->getArguments()) : results));
    jumps.emplace_back(lowering.emit(Opcode::Jump, {}, {}, Destination{}), target);
  }

  void jumpIf(Register condition, Block *target, ValueRange values) {
    Label branch = construct.skipUnless(condition);
    jump(target, values);
    construct.land(branch);
  }

  Status lowerTerminator(Operation *op) {
    lowering.enter(op);
    if (leavesRegion(op)) {
      jump(nullptr, op->getOperands());
    } else if (auto branch = dyn_cast<cf::BranchOp>(op)) {
      jump(branch.getDest(), branch.getDestOperands());
    } else if (auto fork = dyn_cast<cf::CondBranchOp>(op)) {
      jumpIf(lowering[fork.getCondition()], fork.getTrueDest(), fork.getTrueDestOperands());
      jump(fork.getFalseDest(), fork.getFalseDestOperands());
    } else if (auto choice = dyn_cast<cf::SwitchOp>(op)) {
      Register flag = lowering[choice.getFlag()];
      for (auto [index, target] : llvm::enumerate(choice.getCaseDestinations())) {
        APInt value = choice.getCaseValuesAttr().getValues<APInt>()[index];
        Register label = lowering.constantLike(flag, value.getZExtValue());
        jumpIf(lowering.compare(IntPredicate::EQ, flag, label), target,
               choice.getCaseOperands(index));
      }
      jump(choice.getDefaultDestination(), choice.getDefaultOperands());
    } else {
      return lowering.unsupported(op, concat("op `", op->getName().getStringRef().str(), "`"));
    }
    return {};
  }

  Lowering &lowering;
  Construct construct;
  Registers results;
  DenseSet<Block *> entered;
  /// For each branch of the construct, the block that it ends.
  SmallVector<Block *> branches;
  DenseMap<Block *, Label> labels;
  SmallVector<std::pair<Label, Block *>> jumps;
};

Status lowerCall(Lowering &lowering, tt::CallOp op) {
  tt::FuncOp callee = lowering.module.calleeOf(op);
  StringRef name = callee.getName();
  if (uint32_t probe = 0; name.consume_front(probePrefix) && !name.getAsInteger(10, probe) &&
                          op.getNumResults() == 0 &&
                          isa<tt::ReturnOp>(callee.getBody().front().front())) {
    if (!lowering.isInBody)
      lowering.constant(numbers(Scalar::I32), probe);
    return {};
  }
  lowering.calls.push_back(lowering.site);
  Result<Registers> results =
      lowering.lowerRegion(callee.getBody(), lowering.partsOf(op.getValues()), op.getResultTypes());
  lowering.calls.pop_back();
  TILECHECK_TRY(results);
  lowering.bind(op.getResults(), *results);
  return {};
}

Status lowerIf(Lowering &lowering, scf::IfOp op) {
  Registers results = lowering.define(op.getResults());
  auto lowerArm = [&](Region &arm) -> Status {
    lowering.move(TILECHECK_GET(lowerOnlyBlock(lowering, arm, {})), results);
    return {};
  };

  Construct construct(lowering);
  Label branch = construct.skipUnless(lowering[op.getCondition()]);
  TILECHECK_TRY(lowerArm(op.getThenRegion()));
  if (op.getElseRegion().empty()) {
    construct.land(branch);
  } else {
    Label skipElse = lowering.emit(Opcode::Jump, {}, {}, Destination{});
    construct.land(branch);
    TILECHECK_TRY(lowerArm(op.getElseRegion()));
    lowering.attributeAt<Destination>(skipElse).label = lowering.nextLabel();
  }
  construct.merge(results);
  return {};
}

Status lowerFor(Lowering &lowering, scf::ForOp op) {
  bool isSigned = !op.getUnsignedCmp();
  Register step = lowering[op.getStep()];
  lowering.require(lowering.compare(isSigned ? IntPredicate::SGT : IntPredicate::UGT, step,
                                    lowering.constantLike(step, 0)),
                   "the step of a loop is not positive");
  Registers initial = lowering.partsOf(op.getInitArgs());
  initial.insert(initial.begin(), lowering[op.getLowerBound()]);
  Registers state = lowering.newRegisters(op.getBody()->getArgumentTypes());
  Register counter = state.front();
  lowering.move(initial, state);

  Construct loop(lowering);
  Label test = loop.skipUnless(lowering.compare(isSigned ? IntPredicate::SLT : IntPredicate::ULT,
                                                counter, lowering[op.getUpperBound()]));
  Registers next = TILECHECK_GET(lowerOnlyBlock(lowering, op.getRegion(), state));
  next.insert(next.begin(), lowering.binary(Opcode::AddI, counter, step));
  lowering.move(next, state);
  loop.repeat();

  loop.land(test);
  Registers results = lowering.define(op.getResults());
  lowering.move(RegisterList(state).drop_front(), results);
  loop.merge(results);
  return {};
}

Status lowerWhile(Lowering &lowering, scf::WhileOp op) {
  Registers state = lowering.newRegisters(op.getInits().getTypes());
  lowering.move(lowering.partsOf(op.getInits()), state);

  Construct loop(lowering);
  Registers tested = TILECHECK_GET(lowerOnlyBlock(lowering, op.getBefore(), state));
  Label test = loop.skipUnless(tested.front());
  RegisterList forwarded = RegisterList(tested).drop_front();
  Registers next = TILECHECK_GET(lowerOnlyBlock(lowering, op.getAfter(), forwarded));
  lowering.move(next, state);
  loop.repeat();

  loop.land(test);
  Registers results = lowering.define(op.getResults());
  lowering.move(forwarded, results);
  loop.merge(results);
  return {};
}

Status requireAsserted(Lowering &lowering, Value condition, StringRef message) {
  lowering.require(lowering[condition], concat("assertion failed: ", printable(message)));
  return {};
}

Status lowerPrint(Lowering &lowering, tt::PrintOp op) {
  Printing printing{op.getPrefix().str(), op.getHex(), {}};
  Registers values;
  for (auto [value, isSigned] : llvm::zip_equal(op.getValues(), op.getIsSigned())) {
    values.push_back(lowering[value]);
    printing.isSigned.push_back(isSigned != 0);
  }
  lowering.emit(Opcode::Print, values, {}, std::move(printing));
  return {};
}

} // namespace

Result<Registers> Lowering::lowerRegion(Region &region, RegisterList arguments,
                                        TypeRange resultTypes) {
  if (region.hasOneBlock() && !region.front().empty() && leavesRegion(&region.front().back()))
    return lowerOnlyBlock(*this, region, arguments);
  return BlockGraph(*this).lower(region, arguments, resultTypes);
}

void addControlRules(Rules &rules) {
  rules.add(lowerCall);
  rules.add(lowerIf);
  rules.add(lowerFor);
  rules.add(lowerWhile);
  rules.add(+[](Lowering &lowering, scf::ExecuteRegionOp op) -> Status {
    Registers results =
        TILECHECK_GET(lowering.lowerRegion(op.getRegion(), {}, op.getResultTypes()));
    lowering.bind(op.getResults(), results);
    return {};
  });
  rules.add(lowerPrint);
  rules.add(+[](Lowering &lowering, tt::AssertOp op) {
    return requireAsserted(lowering, op.getCondition(), op.getMessage());
  });
  rules.add(+[](Lowering &lowering, cf::AssertOp op) {
    return requireAsserted(lowering, op.getArg(), op.getMsg());
  });
  rules.add(+[](Lowering &lowering, tt::AssumeOp op) {
    return lowering.direct(op, Opcode::Require, Requirement{"an assumption is false"});
  });
}

} // namespace tilecheck::lower
