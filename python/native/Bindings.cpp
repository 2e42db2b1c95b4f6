#include "python/native/Bindings.h"

#include "case/TensorFile.h"
#include "support/FloatFormat.h"
#include "support/Text.h"

namespace tilecheck::python {
namespace {

Buffer borrow(const BufferFields &fields) {
  const auto &[name, dtype, address, size, written, allocatedAt] = fields;
  const Dtype *found = findDtype(dtype);
  Scalar type = found ? found->type : Scalar::I8;
  std::span memory(std::bit_cast<std::byte *>(address), size);
  return {name,
          type,
          dtype.starts_with('U'),
          {static_cast<int64_t>(size / byteWidth(type))},
          Bytes::borrow(memory),
          {std::bit_cast<uint8_t *>(written)},
          allocatedAt};
}

Result<Argument> bindNumber(nb::handle given, const Parameter &parameter) {
  // A float that is too large becomes an infinity, as in Triton's launcher.
  if (double real = 0; isFloat(parameter.type) && nb::try_cast(given, real))
    return Argument{.bits = encodeFloat(roundTo(real, parameter.type), parameter.type)};
  Number number;
  if (int64_t small = 0; nb::try_cast(given, small))
    number = small;
  else if (uint64_t large = 0; nb::try_cast(given, large))
    number = large;
  else
    return badInput("", concat(describe(parameter), " takes ",
                               isFloat(parameter.type) ? "a number" : "an integer that fits it"));
  Result<uint64_t> bits = encodeNumber(number, parameter.type);
  if (!bits)
    return badInput("", concat(describe(parameter), ": ", bits.failure().message));
  return Argument{.bits = *bits};
}

Result<Argument> bindArgument(nb::handle given, const Parameter &parameter, const Launch &launch) {
  if (parameter.kind == Parameter::Kind::Value)
    return bindNumber(given, parameter);
  if (given.is_none() && parameter.kind == Parameter::Kind::Pointer)
    return Argument{};
  using ViewFields = std::tuple<std::vector<int64_t>, std::vector<int64_t>, std::string_view>;
  using Im2colFields = std::array<std::vector<int64_t>, 3>;
  std::tuple<size_t, int64_t, bool, std::optional<ViewFields>, std::optional<Im2colFields>> address;
  if (!nb::try_cast(given, address) || std::get<0>(address) >= launch.buffers.size())
    return badInput("", concat(describe(parameter), " takes an array or a tensor"));
  auto &[buffer, offset, padsWithNaN, view, im2col] = address;
  Argument argument{buffer, offset, 0, padsWithNaN};
  if (view) {
    auto &[sizes, strides, cut] = *view;
    auto index = llvm::find(TensorView::cutNames, cut) - TensorView::cutNames.begin();
    argument.view = {std::move(sizes), std::move(strides), static_cast<TensorView::Cut>(index)};
  }
  if (im2col) {
    auto &[lower, upper, strides] = *im2col;
    argument.im2col = {std::move(lower), std::move(upper), std::move(strides)};
  }
  TILECHECK_TRY(checkIm2col(argument.im2col, parameter));
  return argument;
}

} // namespace

Launch bindLaunch(const Kernel &kernel, const Grid &grid, const std::vector<BufferFields> &buffers,
                  const nb::list &arguments) {
  Launch launch{grid};
  launch.buffers.reserve(buffers.size());
  for (const BufferFields &fields : buffers)
    launch.buffers.push_back(borrow(fields));
  for (auto [index, parameter] : llvm::enumerate(kernel.plan.signature.parameters))
    launch.arguments.push_back(orRefuse(bindArgument(arguments[index], parameter, launch)));
  return launch;
}

nb::str decode(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::tuple placeOf(const SourceLoc &place) {
  return nb::make_tuple(decode(place.text()), decode(place.file), place.line);
}

} // namespace tilecheck::python
