#include "emulator/ptx/Symbols.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

using llvm::StringRef;

/// For each of the static, shared and local variables together.
constexpr uint64_t maxBytes = 16 << 20;

std::optional<SpecialRegister> findSpecial(StringRef name) {
  using enum SpecialRegister::Kind;
  auto [stem, axisName] = name.split('.');
  size_t axis = StringRef("xyz").find(axisName);
  // Blocks have one dimension.
  auto kind = llvm::StringSwitch<std::optional<SpecialRegister::Kind>>(stem)
                  .Case("%tid", axis == 0 ? Thread : Zero)
                  .Case("%ntid", axis == 0 ? ThreadCount : One)
                  .Case("%ctaid", Block)
                  .Case("%nctaid", BlockCount)
                  .Case("%clusterid", Cluster)
                  .Case("%nclusterid", ClusterCount)
                  .Case("%cluster_ctaid", BlockInCluster)
                  .Case("%cluster_nctaid", ClusterSize)
                  .Case("%cluster_ctarank", Rank)
                  .Case("%cluster_nctarank", RankCount)
                  .Case("%laneid", Lane)
                  .Case("%warpid", Warp)
                  .Case("%lanemask_eq", LanesEqual)
                  .Case("%lanemask_lt", LanesBelow)
                  .Case("%lanemask_le", LanesUpTo)
                  .Case("%lanemask_gt", LanesAbove)
                  .Case("%lanemask_ge", LanesFrom)
                  .Case("%dynamic_smem_size", SharedSize)
                  .Cases({"%clock", "%clock64", "%globaltimer", "%globaltimer_lo"}, Time)
                  .Cases({"%clock_hi", "%globaltimer_hi", "%smid", "%gridid"}, Zero)
                  .Case("%nsmid", One)
                  .Default(std::nullopt);
  if (!kind || axis == StringRef::npos)
    return std::nullopt;
  return SpecialRegister{*kind, static_cast<unsigned>(axis)};
}

struct SymbolExtent {
  uint64_t elementBytes = 0;
  uint64_t bytes = 0;
  uint64_t start = 0;
};

/// What stays free after a variable, so that an access that strays from it hits no other.
uint64_t gapAfter(uint64_t bytes) { return std::clamp<uint64_t>(bytes, 16, 1024); }

void note(std::vector<Symbol> &variables, const Variable &variable, uint64_t offset, uint64_t bytes,
          bool isReadOnly = false) {
  variables.push_back(
      {variable.name, static_cast<uint32_t>(offset), static_cast<uint32_t>(bytes), isReadOnly});
}

/// Places `variable` at `end` or after.
Result<SymbolExtent> place(const Variable &variable, uint64_t end) {
  std::optional<PackedType> type = findType(StringRef(variable.type).substr(1));
  if (!type)
    return inconclusive("", concat("the emulator does not know the type of the PTX variable `",
                                   printable(variable.name), "`"));
  uint64_t element = (type->width() + 7) / 8;
  uint64_t count = std::max<uint64_t>(variable.count, variable.initialValues.size());
  if (count > maxBytes || variable.alignment > maxBytes || end + count * element > maxBytes)
    return inconclusive("", "the PTX's variables take more than the emulator's limit of 16 MiB");
  return SymbolExtent{element, count * element,
                      llvm::alignTo(end, std::max(variable.alignment, element))};
}

} // namespace

Result<uint64_t> Symbols::addStatic(const Variable &variable) {
  SymbolExtent extent = TILECHECK_GET(place(variable, program.statics.size()));
  program.statics.resize(extent.start + extent.bytes + gapAfter(extent.bytes));
  note(program.staticVariables, variable, extent.start, extent.bytes, variable.space != ".global");
  for (auto [index, value] : llvm::enumerate(variable.initialValues)) {
    Operand constant =
        TILECHECK_GET(decoder.resolve(value, findType(StringRef(variable.type).substr(1)).value()));
    std::memcpy(&program.statics[extent.start + index * extent.elementBytes], &constant.constant,
                extent.elementBytes);
  }
  alias(variable.name, window::statics + extent.start);
  return extent.start;
}

Status Symbols::declareKernelParameter(const Variable &variable) {
  uint64_t start = TILECHECK_GET(addStatic(variable));
  program.parameterOffsets.push_back(start);
  program.interface.parameterBytes.push_back(program.staticVariables.back().bytes);
  return {};
}

Status Symbols::declare(const Variable &variable) {
  if (variable.space == ".global" || variable.space == ".const") {
    TILECHECK_TRY(addStatic(variable));
    return {};
  }
  bool isShared = variable.space == ".shared";
  SymbolExtent extent = TILECHECK_GET(place(variable, isShared ? sharedEnd() : program.localBytes));
  if (!isShared) {
    // Every lane's part is as aligned as any access can ask.
    program.localBytes = llvm::alignTo(extent.start + extent.bytes + gapAfter(extent.bytes), 16);
    note(program.localVariables, variable, extent.start, extent.bytes);
    alias(variable.name, extent.start + (variable.space == ".param" ? window::local : 0));
    return {};
  }
  if (hasDynamicShared && variable.count != 0)
    return inconclusive("", "the emulator needs the `.extern .shared` array to be declared last");
  hasDynamicShared |= variable.count == 0;
  program.staticSharedBytes = extent.start - program.firstSharedAddress;
  if (variable.count != 0) {
    note(program.sharedVariables, variable, program.staticSharedBytes, extent.bytes);
    program.staticSharedBytes += extent.bytes + gapAfter(extent.bytes);
  }
  alias(variable.name, window::shared + extent.start);
  return {};
}

std::optional<uint64_t> Symbols::find(const std::string &name) const {
  for (const auto &scope : llvm::reverse(scopes))
    if (auto found = scope.find(name); found != scope.end())
      return found->second;
  return std::nullopt;
}

void Symbols::resolve(Term &term) {
  for (Term &part : term.parts)
    resolve(part);
  if (term.kind != Term::Kind::Name || decoder.find(term.name))
    return;
  std::optional<uint64_t> address = term.name == "WARP_SZ" ? 32 : find(term.name);
  if (address && (*address & -window::size) != window::shared) {
    term = {.kind = Term::Kind::Integer, .bits = *address};
    return;
  }
  std::optional<SpecialRegister> special =
      address
          ? SpecialRegister{SpecialRegister::Kind::SharedAddress, static_cast<uint32_t>(*address)}
          : findSpecial(term.name);
  if (!special)
    return;
  auto [known, isNew] = specials.try_emplace({special->kind, special->axis});
  if (isNew) {
    known->second = special->index = decoder.addRegister(64);
    program.specials.push_back(*special);
  }
  decoder.alias(term.name, known->second);
}

} // namespace tilecheck::emulator::ptx
