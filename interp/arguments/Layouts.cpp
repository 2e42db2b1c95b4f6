#include "interp/arguments/Layouts.h"

#include "interp/arguments/Offsets.h"
#include "interp/explain/LaneFlow.h"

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
        offsets(findOffsets(plan, launch)), loads(plan.registers.size()) {}

  Misreadings run() && {
    for (const Instruction &instruction : plan.code)
      if (!executable.factsOf(instruction).isDead)
        follow(instruction);
    for (const Instruction &instruction : plan.code)
      if (std::optional<Access> access = accessOf(instruction);
          access && !alike.contains(access->label) && goesByContiguousStrides(*access))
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
  /// A value keeps this many of the loads that it is computed from, lane by lane.
  static constexpr size_t maxLoads = 16;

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
    if (access && instruction.opcode == Opcode::Load) {
      loads[instruction.results[0]] = {*access};
    } else if (access) {
      for (Access load : loads[instruction.operands[1]])
        meet(load, *access);
    } else if (isElementwise(instruction.opcode)) {
      llvm::SmallVector<Access, 2> all;
      for (Register operand : instruction.operands)
        for (Access load : loads[operand])
          if (all.size() < maxLoads && !llvm::is_contained(all, load)) {
            for (Access other : all)
              meet(load, other);
            all.push_back(load);
          }
      for (Register result : instruction.results)
        loads[result] = all;
    }
  }

  /// The lanes of two accesses belong together. At equal offsets, their tensors need equal strides.
  void meet(Access a, Access b) {
    if (viewOf(a).sizes != viewOf(b).sizes || offsets[a.pointer].terms != offsets[b.pointer].terms)
      return;
    if (realStrides(viewOf(a)) == realStrides(viewOf(b))) {
      alike.insert({a.label, b.label});
      return;
    }
    if (!isPermuted(viewOf(a)))
      std::swap(a, b);
    found.try_emplace(a.label,
                      Misreading{a.root, viewOf(b).strides,
                                 isPermuted(viewOf(b)) ? std::optional(b.root) : std::nullopt});
  }

  /// Whether the offset has a stride that only a contiguous tensor would have, and none of those
  /// that only this one has. An access that runs through memory in blocks has neither.
  bool goesByContiguousStrides(Access access) const {
    const Offset &offset = offsets[access.pointer];
    Strides real = realStrides(viewOf(access)), contiguous = contiguousStrides(viewOf(access));
    Strides factors;
    for (auto [key, factor] : offset.terms)
      if (key != Offset::one)
        factors.push_back(factor);
    bool lacksReal = false;
    // As in `row * x.stride(0) + column`, where the first stride is 1.
    bool hasContiguous = offset.hasUnitStride && !offset.isCarried && llvm::count(factors, 1) > 1;
    for (auto [own, usual] : llvm::zip_equal(real, contiguous)) {
      if (own == usual)
        continue;
      if (own > 1 && llvm::is_contained(factors, own))
        return false;
      lacksReal |= own > 1;
      hasContiguous |= !llvm::is_contained(real, usual) && llvm::is_contained(factors, usual);
    }
    return lacksReal && hasContiguous;
  }

  const Executable &executable;
  const Plan &plan;
  const Launch &launch;
  const llvm::SmallBitVector &packed;
  std::vector<Offset> offsets;
  /// By register.
  std::vector<llvm::SmallVector<Access, 2>> loads;
  /// Accesses that meet one to a tensor of the same layout, at the same offsets.
  std::set<Label> alike;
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
