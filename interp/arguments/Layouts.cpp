#include "interp/arguments/Layouts.h"

#include "interp/arguments/Offsets.h"
#include "interp/explain/LaneFlow.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using Strides = std::vector<int64_t>;

/// With 0 along an axis of size 1, where a stride means nothing.
Strides realStrides(const TensorView &view) {
  Strides strides;
  for (auto [size, stride] : llvm::zip_equal(view.sizes, view.strides))
    strides.push_back(size > 1 ? stride : 0);
  return strides;
}

Strides contiguousStrides(const TensorView &view) {
  Strides strides(view.sizes.size());
  uint64_t stride = 1;
  for (size_t axis = strides.size(); axis-- > 0; stride *= view.sizes[axis])
    strides[axis] = view.sizes[axis] > 1 ? static_cast<int64_t>(stride) : 0;
  return strides;
}

/// Whether its strides are the contiguous ones of some order of its axes.
bool isPacked(const TensorView &view) {
  llvm::SmallVector<std::pair<int64_t, int64_t>> axes;
  for (auto [size, stride] : llvm::zip_equal(view.sizes, view.strides))
    if (size != 1)
      axes.emplace_back(stride, size);
  llvm::sort(axes);
  int64_t next = 1;
  return llvm::all_of(axes, [&](auto axis) {
    return axis.first == next && std::exchange(next, next * axis.second);
  });
}

bool isPermuted(const TensorView &view) { return realStrides(view) != contiguousStrides(view); }

class Finder {
public:
  Finder(const Executable &executable, const Launch &launch, const llvm::SmallBitVector &packed)
      : executable(executable), plan(executable.plan), launch(launch), packed(packed),
        offsets(findOffsets(plan, launch)), sources(plan.registers.size()) {}

  Misreadings run() && {
    for (const Instruction &instruction : plan.code)
      if (!executable.factsOf(instruction).isDead)
        follow(instruction);
    for (const Instruction &instruction : plan.code)
      if (std::optional<Access> access = accessOf(instruction);
          access && !pointwise.contains(access->label) && goesByContiguousStrides(*access))
        found.try_emplace(access->label,
                          Misreading{access->root, contiguousStrides(viewOf(*access))});
    return std::move(found);
  }

private:
  struct Access {
    Label label;
    unsigned root;
    Register pointer;

    bool operator==(const Access &) const = default;
  };
  struct Sources {
    /// Some of the loads that it is computed from, lane by lane.
    llvm::SmallVector<Access, 2> loads;
    /// Whether it also depends on other lanes of memory, as through a reduction or a broadcast.
    bool mixes = false;
  };
  static constexpr size_t maxLoads = 16;

  const Offset &offsetOf(Access access) const { return offsets.ofRegister[access.pointer]; }

  const TensorView &viewOf(Access access) const { return *launch.arguments[access.root].view; }

  std::optional<Access> accessOf(const Instruction &instruction) const {
    const InstructionFacts &facts = executable.factsOf(instruction);
    if (!accessesMemory(instruction.opcode) || facts.isDead || facts.roots.count() != 1)
      return std::nullopt;
    unsigned root = facts.roots.find_first();
    if (!packed[root] ||
        byteWidth(accessType(plan, instruction)) != byteWidth(plan.signature.parameters[root].type))
      return std::nullopt;
    return Access{executable.labelOf(instruction), root, instruction.operands[0]};
  }

  void follow(const Instruction &instruction) {
    std::optional<Access> access = accessOf(instruction);
    Sources all;
    if (instruction.opcode == Opcode::Load) {
      // What every lane of every program reads alike is as good as a constant.
      if (offsets.ofRegister[instruction.operands[0]].constant())
        return;
      all = access ? Sources{{*access}} : Sources{.mixes = true};
    } else if (access) {
      return store(*access, sources[instruction.operands[1]]);
    } else {
      for (Register operand : instruction.operands)
        if (const Sources &own = sources[operand]; isElementwise(instruction.opcode))
          merge(all, own);
        else
          all.mixes |= own.mixes || !own.loads.empty();
    }
    for (Register result : instruction.results)
      sources[result] = all;
  }

  void merge(Sources &all, const Sources &more) {
    all.mixes |= more.mixes;
    for (Access load : more.loads) {
      if (all.loads.size() == maxLoads || llvm::is_contained(all.loads, load))
        continue;
      for (Access other : all.loads)
        meet(load, other);
      all.loads.push_back(load);
    }
  }

  void store(Access access, const Sources &value) {
    bool isPointwise = !value.mixes;
    for (Access load : value.loads)
      isPointwise &= meet(load, access);
    if (!isPointwise)
      return;
    pointwise.insert(access.label);
    for (Access load : value.loads)
      pointwise.insert(load.label);
  }

  /// The lanes of two accesses belong together. At equal offsets, their tensors need equal strides.
  /// Gives whether they have both.
  bool meet(Access a, Access b) {
    if (viewOf(a).sizes != viewOf(b).sizes || offsetOf(a).terms != offsetOf(b).terms)
      return false;
    if (realStrides(viewOf(a)) == realStrides(viewOf(b)))
      return true;
    if (!isPermuted(viewOf(a)))
      std::swap(a, b);
    std::optional<unsigned> model = isPermuted(viewOf(b)) ? std::optional(b.root) : std::nullopt;
    found.try_emplace(a.label, Misreading{a.root, viewOf(b).strides, model});
    return false;
  }

  /// The numbers that the access takes for strides: what the offset is divided by, if it is an
  /// index into all of memory, and otherwise its factors.
  Strides stridesIn(const Offset &offset) const {
    Strides divisors, factors = offset.isCarried ? offsets.steps : Strides();
    bool isIndex = false;
    for (const Instruction &use : plan.code) {
      using enum Opcode;
      if (!llvm::is_contained({CmpI, DivSI, DivUI, RemSI, RemUI}, use.opcode) ||
          offsets.ofRegister[use.operands[0]].terms != offset.terms)
        continue;
      int64_t other = offsets.ofRegister[use.operands[1]].constant().value_or(0);
      // The frontend compares every sum with the limits of i32.
      isIndex |= other != INT32_MAX && other != INT32_MIN;
      if (use.opcode != CmpI)
        divisors.push_back(other);
    }
    for (auto [key, factor] : offset.terms)
      if (key != Offset::one)
        factors.push_back(factor);
    return isIndex ? divisors : factors;
  }

  /// Whether it has a stride that only a contiguous tensor would have, and lacks one of its own.
  bool goesByContiguousStrides(Access access) const {
    Strides real = realStrides(viewOf(access)), contiguous = contiguousStrides(viewOf(access));
    Strides used = stridesIn(offsetOf(access));
    // As in `row * x.stride(0) + column`, where the first stride is 1.
    bool hasContiguous =
        offsetOf(access).hasUnitStride && !offsetOf(access).isCarried && llvm::count(used, 1) > 1;
    bool lacksOwn = false;
    for (auto [own, usual] : llvm::zip_equal(real, contiguous)) {
      if (own == usual)
        continue;
      bool isUsed = llvm::is_contained(used, own);
      // A contiguous tensor has no such stride, so the kernel has been told of it.
      if (isUsed && !llvm::is_contained(contiguous, own))
        return false;
      lacksOwn |= own > 1 && !isUsed;
      hasContiguous |= !llvm::is_contained(real, usual) && llvm::is_contained(used, usual);
    }
    return lacksOwn && hasContiguous;
  }

  const Executable &executable;
  const Plan &plan;
  const Launch &launch;
  const llvm::SmallBitVector &packed;
  Offsets offsets;
  /// By register.
  std::vector<Sources> sources;
  /// Accesses for which the order of the elements does not matter.
  std::set<Label> pointwise;
  Misreadings found;
};

} // namespace

Misreadings findMisreadings(const Executable &executable, const Launch &launch,
                            const llvm::SmallBitVector &fitting) {
  llvm::SmallBitVector packed(fitting.size());
  bool hasPermuted = false;
  for (unsigned index : fitting.set_bits()) {
    const TensorView &view = *launch.arguments[index].view;
    packed[index] = isPacked(view);
    hasPermuted |= packed[index] && isPermuted(view);
  }
  return hasPermuted ? Finder(executable, launch, packed).run() : Misreadings();
}

} // namespace tilecheck
