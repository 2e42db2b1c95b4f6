#include "interp/arguments/ViewCheck.h"

#include "interp/plan/Opcode.h"
#include "support/List.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

std::string layoutOf(const TensorView &view) {
  return concat("sizes ", indexText(view.sizes), " and strides ", indexText(view.strides));
}

/// The index of the element at `offset` in a dense tensor.
std::vector<int64_t> indexAt(int64_t offset, llvm::ArrayRef<int64_t> sizes,
                             llvm::ArrayRef<int64_t> strides) {
  std::vector<int64_t> index;
  for (auto [size, stride] : llvm::zip_equal(sizes, strides))
    index.push_back(size > 1 ? offset / stride % size : 0);
  return index;
}

std::string_view verbOf(const Instruction &access) {
  return access.opcode == Opcode::Load ? "reads" : "writes";
}

} // namespace

std::shared_ptr<const ViewCheck> ViewCheck::of(const Executable &executable, const Launch &launch) {
  auto check = std::make_shared<ViewCheck>();
  bool hasPart = false;
  llvm::SmallBitVector fitting(launch.arguments.size());
  for (auto [index, argument, parameter] :
       llvm::enumerate(launch.arguments, executable.plan.signature.parameters)) {
    std::optional<ViewBytes> &own = check->bytes.emplace_back();
    if (!argument.buffer || !argument.view)
      continue;
    auto size = static_cast<int64_t>(launch.buffers[*argument.buffer].bytes.size());
    int64_t width = byteWidth(parameter.type);
    own = ViewBytes::of(*argument.view, argument.offset, width, size);
    fitting[index] = own.has_value();
    // One element is how Python spells an address.
    bool isAddress = llvm::all_of(argument.view->sizes, [](int64_t n) { return n == 1; });
    if (own && (isAddress || (own->isDense() && own->span() == size)))
      own.reset();
    hasPart |= own.has_value();
  }
  check->misreadings = findMisreadings(executable, launch, fitting);
  return hasPart || !check->misreadings.empty() ? check : nullptr;
}

std::optional<size_t> ViewCheck::ownerOf(const Launch &launch, Place place, int64_t size) const {
  for (auto [index, argument, view] : llvm::enumerate(launch.arguments, bytes))
    if (argument.buffer == place.buffer && view && view->holds(place.offset, size))
      return index;
  return std::nullopt;
}

std::optional<ViewCheck::Finding> ViewCheck::findStray(const Machine &machine,
                                                       const Instruction &access,
                                                       const Footprint &footprint) const {
  const Launch &launch = machine.launch;
  const std::vector<Parameter> &parameters = machine.plan.signature.parameters;
  // A pointer that may come from several arguments may go into the view of each.
  llvm::SmallVector<unsigned, 2> roots;
  for (unsigned root : machine.executable.factsOf(access).roots.set_bits()) {
    bool isHere = launch.arguments[root].buffer == footprint.buffer;
    if (parameters[root].kind == Parameter::Kind::Value || (isHere && !bytes[root]))
      return std::nullopt;
    if (isHere)
      roots.push_back(root);
  }
  if (roots.empty())
    return std::nullopt;

  int64_t size = byteWidth(footprint.type);
  const Argument &argument = launch.arguments[roots[0]];
  auto holds = [&](uint64_t offset) {
    return llvm::any_of(roots, [&](unsigned root) { return bytes[root]->holds(offset, size); });
  };
  // Padding lets a kernel do without a mask. A store there must destroy nothing.
  bool mayUsePadding =
      argument.view->cut == TensorView::Cut::Unpadded && writesMemory(access.opcode);
  std::optional<std::pair<size_t, Place>> stray;
  bool isAnyInside = false;
  for (const Stretch &stretch : footprint.stretches) {
    bool isInside = bytes[roots[0]]->plainlyHolds(stretch, size);
    isAnyInside |= isInside;
    for (size_t index = 0; !isInside && index < stretch.length; ++index) {
      Place place{footprint.buffer, stretch.offsetOf(index)};
      if (holds(place.offset)) {
        isAnyInside = true;
        continue;
      }
      mayUsePadding &= isAtomic(access) || machine.memory.isUnwritten(place, size);
      if (!stray)
        stray = {stretch.lane + index, place};
    }
    // Lanes that start in the padding and run on into the view have a wrong stride.
    mayUsePadding &=
        !stray || holds(stretch.offset) || !holds(stretch.offsetOf(stretch.length - 1));
  }
  if (!stray)
    return std::nullopt;
  auto [lane, place] = *stray;
  std::optional<size_t> owner = ownerOf(launch, place, size);
  bool isFromBase = argument.view->cut == TensorView::Cut::FirstSlice && !isAnyInside;
  if (!owner && (isFromBase || mayUsePadding))
    return std::nullopt;

  const Parameter &parameter = parameters[roots[0]];
  int64_t distance = (static_cast<int64_t>(place.offset) - argument.offset) /
                     static_cast<int64_t>(byteWidth(parameter.type));
  return Finding{lane, concat("leaves the view that `", parameter.name, "` was given: it ",
                              verbOf(access), " ", parameter.name, distance < 0 ? " - " : " + ",
                              std::abs(distance), ", which is no element of a tensor with ",
                              layoutOf(*argument.view),
                              owner ? concat(" but one of `", parameters[*owner].name, "`") : "")};
}

std::optional<ViewCheck::Finding> ViewCheck::findMisread(const Machine &machine,
                                                         const Instruction &access,
                                                         const Footprint &footprint) const {
  auto found = misreadings.find(machine.executable.labelOf(access));
  if (found == misreadings.end())
    return std::nullopt;
  const auto &[root, assumed, model] = found->second;
  const std::vector<Parameter> &parameters = machine.plan.signature.parameters;
  const Argument &argument = machine.launch.arguments[root];
  const TensorView &view = *argument.view;
  const std::string &name = parameters[root].name;
  for (const Stretch &stretch : footprint.stretches)
    for (size_t index = 0; index < stretch.length; ++index) {
      int64_t offset = (static_cast<int64_t>(stretch.offsetOf(index)) - argument.offset) /
                       static_cast<int64_t>(byteWidth(parameters[root].type));
      std::vector real = indexAt(offset, view.sizes, view.strides);
      if (offset >= 0 && real != indexAt(offset, view.sizes, assumed))
        return Finding{
            stretch.lane + index,
            concat("takes `", name, "` for ",
                   model ? concat("a tensor with the strides of `", parameters[*model].name, "`")
                         : "contiguous",
                   ", but its view has ", layoutOf(view), ": it ", verbOf(access), " ", name,
                   indexText(real), " at an offset that is not made from those strides")};
    }
  return std::nullopt;
}

void ViewCheck::check(Frame &frame, const Instruction &access, const Footprint &footprint,
                      Dimensions varying) const {
  Machine &machine = frame.machine;
  if (machine.hasWarned(access.site, Check::View))
    return;
  std::optional<Finding> finding = findStray(machine, access, footprint);
  if (!finding)
    finding = findMisread(machine, access, footprint);
  if (!finding || !machine.isNewWarning(access.site, Check::View))
    return;
  std::string where = frame.describeLane({.varying = varying}, access.operands[0], finding->lane);
  frame.warn(Check::View, access, finding->what, where);
}

} // namespace tilecheck
