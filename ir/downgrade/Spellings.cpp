// The names and attributes by which each release says what all of them can.
#include "ir/dialect/Ops.h"
#include "ir/dialect/Rewriting.h"
#include "ir/downgrade/Downgrade.h"
#include "ir/text/EditedText.h"
#include "ir/text/Lexer.h"
#include "ir/upgrade/Meanings.h"
#include "support/Text.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tilecheck {
namespace {

struct Renaming {
  StringRef name;
  StringRef earlier;
  Release since;
};

/// The first that applies counts. A name that ends with a dot stands for all that start so.
constexpr auto renamings = std::to_array<Renaming>({
    {"old.", "", {UINT_MAX}},
    {"amdg.", "amdgpu.", {3, 6}},
    {"tt.descriptor_load", "tt.experimental_descriptor_load", {3, 4}},
    {"tt.descriptor_store", "tt.experimental_descriptor_store", {3, 4}},
    {"tt.descriptor_gather", "tt.experimental_descriptor_gather", {3, 4}},
    {"tt.descriptor_scatter", "tt.experimental_descriptor_scatter", {3, 4}},
    {"ttg.memdesc", "tt.memdesc", {3, 3}},
    {"ttg.", "triton_gpu.", {3, 3}},
    {"ttng.", "triton_nvidia_gpu.", {3, 3}},
    // Triton 2.2 and 2.3 lower these as the ones that ignore a NaN.
    {"arith.maxnumf", "arith.maximumf", {3, 0}},
    {"arith.minnumf", "arith.minimumf", {3, 0}},
});

/// The op's own attribute of that name must be absent or at its default, so as not to be printed.
void setOld(Operation *op, StringRef name, Attribute value) {
  op->setDiscardableAttr(("old." + name).str(), value);
}

bool takesAttribute(Operation *op, StringRef name) {
  return llvm::is_contained(op->getName().getAttributeNames(), name);
}

template <typename Enum>
Enum keywordIn(Operation *op, StringRef name, Enum absent) {
  auto number = op->getAttrOfType<IntegerAttr>(name);
  return number ? static_cast<Enum>(number.getInt()) : absent;
}

/// The value of `name = value` in the text of an attribute.
StringRef fieldIn(StringRef text, StringRef name) {
  return text.split(name).second.ltrim(" =").take_while(Lexer::isNameCharacter);
}

/// Two keywords up to Triton 3.8, and one attribute after that. A hint that a release does not have
/// is left out.
void respellCacheHints(Operation *op, Release release) {
  if (!takesAttribute(op, "cachePolicy"))
    return;
  Rewriting build(op);
  auto cache = keywordIn(op, "cache", tt::Caching::None);
  auto evict = keywordIn(op, "evict", tt::Eviction::Normal);
  if (auto policy = op->getAttrOfType<OpaqueAttr>("cachePolicy")) {
    if (release >= Release{3, 9})
      return;
    cache = tt::symbolizeCaching(fieldIn(policy.getAttrData(), "cache_modifier")).value_or(cache);
    evict = tt::symbolizeEviction(fieldIn(policy.getAttrData(), "eviction_policy")).value_or(evict);
  }
  if (cache == tt::Caching::CV && release < Release{3, 2})
    cache = tt::Caching::None;
  bool hasKeywords = release >= Release{3, 0} && release < Release{3, 9};
  op->removeAttr("cachePolicy");
  if (takesAttribute(op, "cache"))
    op->setAttr("cache", build.keyword(hasKeywords ? cache : tt::Caching::None));
  if (takesAttribute(op, "evict"))
    op->setAttr("evict", build.keyword(hasKeywords ? evict : tt::Eviction::Normal));
  if (hasKeywords)
    return;

  if (release < Release{3, 0}) {
    setOld(op, "cache", build.keyword(cache));
    setOld(op, "evict", build.keyword(evict));
  } else if (cache != tt::Caching::None || evict != tt::Eviction::Normal) {
    std::string text = concat("cache_policy<cache_modifier = ", stringifyEnum(cache).str(),
                              ", eviction_policy = ", stringifyEnum(evict).str(), ">");
    op->setAttr("cachePolicy",
                OpaqueAttr::get(build.getStringAttr("tt"), text, build.getNoneType()));
  }
}

/// Flags that MLIR has gained. Each is a promise or a hint, so it can be left out.
void dropNewFlags(Operation *op, Release release) {
  StringRef name = nameOf(op);
  if (release < Release{3, 7})
    op->removeAttr("isExact");
  if (name == "cf.cond_br")
    op->removeAttr("branch_weights");
  if (takesAttribute(op, "overflowFlags") && name.starts_with("arith.") &&
      release < (name == "arith.trunci" ? Release{3, 5} : Release{3, 0}))
    op->setAttr("overflowFlags", arith::IntegerOverflowFlagsAttr::get(
                                     op->getContext(), arith::IntegerOverflowFlags::none));
}

void respellAssert(tt::AssertOp op) {
  op.setFile("unknown");
  op.setFunc("unknown");
  op.setLine(0);
}

void respellReshape(tt::ReshapeOp op, Release release) {
  Rewriting build(op);
  bool allowsReorder = static_cast<bool>(op.removeAllowReorderAttr());
  if (op.removeEfficientLayoutAttr())
    setOld(op, "efficient_layout", build.getUnitAttr());
  if (release < Release{2, 2})
    build.rename("old.tt.view");
  else
    setOld(op, "allow_reorder", build.getBoolAttr(allowsReorder));
}

/// Triton 2.x has few keywords: enums are numbers among the attributes.
void respellFor2x(Operation *op, Release release) {
  Rewriting build(op);
  if (auto load = dyn_cast<tt::LoadOp>(op)) {
    setOld(op, "isVolatile", build.getBoolAttr(load.getIsVolatile()));
    load.setIsVolatile(false);
  } else if (auto dot = dyn_cast<tt::DotOp>(op)) {
    setOld(op, "allowTF32", build.getBoolAttr(dot.getInputPrecision() == tt::Precision::TF32));
    setOld(op, "maxNumImpreciseAcc",
           build.getI32IntegerAttr(static_cast<int32_t>(dot.getMaxNumImpreciseAcc())));
    dot.setInputPrecision(tt::Precision::IEEE);
    dot.setMaxNumImpreciseAcc(0);
  } else if (isa<tt::NumProgramsOp>(op)) {
    setOld(op, "axis", op->removeAttr("axis"));
  } else if (isa<tt::AtomicRMWOp, tt::AtomicCASOp>(op)) {
    build.rename(("old." + nameOf(op)).str());
  } else if (auto call = dyn_cast<tt::ExternOp>(op); call && release < Release{2, 2}) {
    build.rename(call.getPure() ? "old.tt.pure_extern_elementwise"
                                : "old.tt.impure_extern_elementwise");
  } else if (isa<tt::FpToFpOp, tt::ScanOp, tt::TransOp>(op)) {
    for (StringRef name : {"rounding", "reverse", "order"})
      op->removeAttr(name);
  }
}

void respellOp(Operation *op, Release release) {
  respellCacheHints(op, release);
  dropNewFlags(op, release);
  if (auto check = dyn_cast<tt::AssertOp>(op); check && release < Release{3, 2})
    respellAssert(check);
  else if (auto reshape = dyn_cast<tt::ReshapeOp>(op); reshape && release < Release{3, 2})
    respellReshape(reshape, release);
  else if (release < Release{3, 0})
    respellFor2x(op, release);
}

/// Triton 3.3 has only signless integers in a descriptor's type.
void dropSigns(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](tt::DescriptorType type) {
    RankedTensorType block = type.getBlock();
    return tt::DescriptorType::get(type.getContext(),
                                   block.clone(tt::withoutSign(block.getElementType())));
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// The first op that has a value of type `Wanted`, or of a type made from it.
template <typename Wanted>
Operation *firstUseOf(ModuleOp module) {
  AttrTypeWalker walker;
  walker.addWalk([](Wanted) { return WalkResult::interrupt(); });
  Operation *user = nullptr;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    SmallVector<Type> types(op->getResultTypes());
    if (auto function = dyn_cast<tt::FuncOp>(op))
      types.push_back(function.getFunctionType());
    if (llvm::any_of(types, [&](Type type) { return walker.walk(type).wasInterrupted(); }))
      user = op;
    return user ? WalkResult::interrupt() : WalkResult::advance();
  });
  return user;
}

} // namespace

LogicalResult settleFp8(ModuleOp module, Release release, StringRef target) {
  if (Operation *op = firstUseOf<Float8E4M3B11FNUZType>(module); op && release >= Release{3, 0})
    return lacks(op, release, "`" + bias15E4M3 + "`");
  Operation *nvidia = firstUseOf<Float8E4M3FNType>(module);
  Operation *amd = firstUseOf<Float8E4M3FNUZType>(module);
  bool hasOneName = release < rightE4M3Release;
  if (hasOneName && nvidia && (amd || target.starts_with("hip")))
    return lacks(nvidia, release, "`" + nvidiaE4M3 + "` for AMD targets");
  if (hasOneName && amd && (release < Release{3, 0} || target.starts_with("cuda")))
    return lacks(amd, release,
                 "`" + amdE4M3 + "` for NVIDIA targets: there it means `" + nvidiaE4M3 + "`");
  if (amd || (nvidia && hasOneName))
    module->setAttr(oldE4M3Mark, BoolAttr::get(module.getContext(), !amd));
  return success();
}

void respellOps(ModuleOp module, Release release) {
  if (release < Release{3, 4})
    dropSigns(module);
  module.walk([&](Operation *op) { respellOp(op, release); });
}

std::string respellText(StringRef text, Release release) {
  EditedText output(text);
  Lexer lexer(text);
  for (StringRef token = lexer.next(); !token.empty(); token = lexer.next()) {
    // The other strings are messages, assembly and the names of files.
    if (token.starts_with('"') && !llvm::is_contained({"(", "="}, lexer.peek()))
      continue;
    StringRef name = nameIn(token);
    const auto *renaming = llvm::find_if(renamings, [&](const Renaming &each) {
      return release < each.since &&
             (each.name.ends_with('.') ? name.starts_with(each.name) : name == each.name);
    });
    if (renaming != renamings.end())
      output.replace(name.take_front(renaming->name.size()), renaming->earlier);
    else if (release < rightE4M3Release && llvm::isAlnum(token.front()) &&
             token.ends_with(nvidiaE4M3))
      output.replace(token.take_back(nvidiaE4M3.size()), amdE4M3);
  }
  output.finish();
  return output.text();
}

} // namespace tilecheck
