#include "interp/provenance/Element.h"

#include "interp/provenance/Tape.h"
#include "support/List.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

namespace tilecheck::provenance {
namespace {

struct Tensor {
  std::string name;
  size_t buffer = 0;
  int64_t offset = 0;
  Scalar type = Scalar::I8;
  TensorView view;
};

TensorView rowMajor(const Shape &sizes) {
  TensorView view{sizes, Shape(sizes.size(), 1)};
  for (size_t d = sizes.size(); d-- > 1;)
    view.strides[d - 1] = view.strides[d] * sizes[d];
  return view;
}

/// The buffer from `offset` on. Only the whole of it has its shape.
Tensor restOf(const Launch &launch, size_t index, std::string name, int64_t offset, Scalar type) {
  const Buffer &buffer = launch.buffers[index];
  bool isWhole = offset == 0 && byteWidth(type) == byteWidth(buffer.type);
  int64_t rest = (std::ssize(buffer.bytes) - offset) / int64_t{byteWidth(type)};
  return {std::move(name), index, offset, type,
          rowMajor(isWhole ? buffer.shape : Shape{std::max<int64_t>(rest, 0)})};
}

Tensor tensorOf(const Parameter &parameter, const Argument &argument, const Launch &launch) {
  if (argument.view)
    return {parameter.name, *argument.buffer, argument.offset, parameter.type, *argument.view};
  return restOf(launch, *argument.buffer, parameter.name, argument.offset, parameter.type);
}

std::optional<Shape> indexIn(const Tensor &tensor, Place place) {
  const auto &[sizes, strides, cut] = tensor.view;
  int64_t width = byteWidth(tensor.type), rest = static_cast<int64_t>(place.offset) - tensor.offset;
  if (rest % width != 0 || llvm::is_contained(sizes, 0))
    return std::nullopt;
  rest /= width;
  auto axes = llvm::to_vector(llvm::seq(sizes.size()));
  llvm::stable_sort(
      axes, [&](size_t a, size_t b) { return std::abs(strides[a]) > std::abs(strides[b]); });
  for (size_t d : axes)
    rest -= std::min<int64_t>(strides[d], 0) * (sizes[d] - 1);
  Shape index(sizes.size());
  for (size_t d : axes) {
    int64_t steps =
        strides[d] ? std::clamp<int64_t>(rest / std::abs(strides[d]), 0, sizes[d] - 1) : 0;
    rest -= steps * std::abs(strides[d]);
    index[d] = strides[d] < 0 ? sizes[d] - 1 - steps : steps;
  }
  return rest == 0 ? std::optional(index) : std::nullopt;
}

Result<Tensor> tensorNamed(llvm::StringRef name, const Signature &signature, const Launch &launch) {
  std::vector<std::string> names;
  for (auto [parameter, argument] : llvm::zip(signature.parameters, launch.arguments)) {
    if (!argument.buffer)
      continue;
    if (parameter.name == name)
      return tensorOf(parameter, argument, launch);
    names.push_back(parameter.name);
  }
  for (auto [index, buffer] : llvm::enumerate(launch.buffers)) {
    if (buffer.name == name)
      return restOf(launch, index, buffer.name, 0, buffer.type);
    if (!llvm::is_contained(names, buffer.name))
      names.push_back(buffer.name);
  }
  return badInput(
      "", concat("no tensor is named `", printable(name), "`; the launch has ", listOf(names)));
}

} // namespace

std::string Element::text() const {
  if (isOutside)
    return concat("element ", index[0], " of the allocation of ", printable(tensor),
                  ", outside its view");
  return concat(printable(tensor), index.empty() ? "[0]" : indexText(index));
}

Result<Element> readElement(std::string_view text, const Signature &signature,
                            const Launch &launch) {
  auto [name, subscripts] = llvm::StringRef(text).trim().rsplit('[');
  bool isWellFormed = subscripts.consume_back("]");
  Shape index;
  for (llvm::StringRef part : llvm::split(subscripts, ','))
    isWellFormed &= !part.trim().getAsInteger(10, index.emplace_back());
  if (!isWellFormed)
    return badInput("", concat("`", printable(text), "` is not like out[401] or out[3,17]"));

  Tensor tensor = TILECHECK_GET(tensorNamed(name.trim(), signature, launch));
  const auto &[sizes, strides, cut] = tensor.view;
  Shape limits = index.size() == 1 ? Shape{static_cast<int64_t>(laneCount(sizes))} : sizes;
  bool fits = index.size() == limits.size();
  for (auto [position, limit] : llvm::zip(index, limits)) {
    fits &= position >= -limit && position < limit;
    position += fits && position < 0 ? limit : 0;
  }
  if (!fits)
    return badInput("", concat("`", printable(text), "` is not an element of ",
                               printable(tensor.name), ", whose shape is ", indexText(sizes)));
  if (index.size() == 1)
    index = coordinatesOf(index[0], sizes);

  const Buffer &buffer = launch.buffers[tensor.buffer];
  int64_t width = byteWidth(tensor.type), offset = tensor.offset;
  for (auto [position, stride] : llvm::zip_equal(index, strides))
    offset += position * stride * width;
  if (offset < 0 || offset + width > std::ssize(buffer.bytes))
    return badInput("", concat("`", printable(text), "` lies outside its buffer"));
  return Element{.tensor = tensor.name,
                 .index = index,
                 .place = {static_cast<uint32_t>(tensor.buffer), static_cast<uint64_t>(offset)},
                 .type = tensor.type,
                 .isUnsigned = buffer.isUnsigned};
}

Element elementAt(Place place, Scalar type, const llvm::SmallBitVector &roots,
                  const Signature &signature, const Launch &launch) {
  const Buffer &buffer = launch.buffers[place.buffer];
  Element element{buffer.name, {}, false, place, type, buffer.isUnsigned};
  for (unsigned root : roots.set_bits()) {
    if (launch.arguments[root].buffer != place.buffer)
      continue;
    Tensor tensor = tensorOf(signature.parameters[root], launch.arguments[root], launch);
    std::optional<Shape> index = indexIn(tensor, place);
    if (index)
      return {tensor.name, *index, false, place, type, buffer.isUnsigned};
    if (launch.arguments[root].view) {
      element.tensor = tensor.name;
      element.isOutside = true;
    }
  }
  element.index = {static_cast<int64_t>(place.offset / byteWidth(buffer.type))};
  return element;
}

} // namespace tilecheck::provenance
