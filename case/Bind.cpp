#include "case/Case.h"
#include "case/TensorFile.h"
#include "support/File.h"
#include "support/List.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

Status checkAllGiven(const Case &source, const Signature &signature) {
  size_t given = source.arguments.size(), needed = signature.parameters.size();
  std::vector<std::string> missing;
  for (auto [index, parameter] : llvm::enumerate(signature.parameters))
    if (index >= given ||
        std::holds_alternative<CaseArgument::Missing>(source.arguments[index].value))
      missing.push_back(parameter.name);
  if (given > needed || (given < needed && !source.folder.empty()))
    return badInput(joinPath(source.folder, caseFileName) + ": args",
                    concat("the case has ", plural(given, "argument"), ", but ",
                           printable(signature.name), " takes ", needed, "; give one for each of: ",
                           listOf(signature.parameters, &Parameter::name)));
  if (!missing.empty())
    return badInput(source.kernelPath,
                    concat("no value is given for ", listOf(missing),
                           "; pass --arg NAME=VALUE for each, such as n=64 or 'x=normal(64)', or "
                           "name a case folder"));
  return {};
}

Result<Argument> bindArgument(const Case &source, const CaseArgument &given,
                              const Parameter &parameter) {
  auto bad = [&](const auto &...words) {
    return badInput(given.place, concat(describe(parameter), words...));
  };
  const auto *number = std::get_if<Number>(&given.value);
  if (parameter.kind == Parameter::Kind::Value) {
    if (!number)
      return bad(" takes a number, not a pointer; give {\"value\": NUMBER}");
    Result<uint64_t> bits = encodeNumber(*number, parameter.type);
    if (!bits)
      return bad(": ", bits.failure().message);
    return Argument{.bits = *bits};
  }

  bool isDescriptor = parameter.kind == Parameter::Kind::Descriptor;
  const auto *address = std::get_if<CaseArgument::Address>(&given.value);
  if (!address) {
    if (isDescriptor || (number && *number != Number(int64_t{0})))
      return bad(" takes a buffer, not ", number ? spell(*number) : "null",
                 R"(; give {"buffer": NAME, "offset": BYTES})");
    return Argument{};
  }
  if (address->padsWithNaN && !(isDescriptor && isFloat(parameter.type)))
    return bad(" cannot pad with NaN, as only a descriptor of floats can; remove \"padding\"");
  size_t buffer = TILECHECK_GET(source.locate(*address, given.place));
  if (Status fits = checkIm2col(address->im2col, parameter); !fits)
    return badInput(given.place, fits.failure().message);
  return Argument{buffer, address->offset, 0, address->padsWithNaN, address->view, address->im2col};
}

/// Bytes stand for anything, and a type for any other of its width. One fitting use clears a
/// buffer, since its other uses are then deliberate views.
Status checkBufferTypes(const Case &source, const Signature &signature, const Launch &launch) {
  std::vector<bool> hasFittingUse(source.buffers.size());
  for (auto [argument, parameter] : llvm::zip(launch.arguments, signature.parameters)) {
    if (!argument.buffer)
      continue;
    Scalar type = source.buffers[*argument.buffer].type;
    if (type == Scalar::I8 || parameter.type == Scalar::I8 ||
        byteWidth(type) == byteWidth(parameter.type))
      hasFittingUse[*argument.buffer] = true;
  }
  for (auto [argument, parameter, given] :
       llvm::zip(launch.arguments, signature.parameters, source.arguments)) {
    if (!argument.buffer || hasFittingUse[*argument.buffer])
      continue;
    const Buffer &buffer = source.buffers[*argument.buffer];
    return badInput(given.place,
                    concat(describe(parameter), " is given \"", printable(buffer.name),
                           "\", a buffer of ", dtypeOf(buffer), "; convert it to ",
                           nameOf(parameter.type), ", or store it as U8 if its bytes are meant"));
  }
  return {};
}

} // namespace

std::string describe(const Parameter &parameter) {
  constexpr std::array<std::string_view, 3> kinds{"", "a pointer to ", "a descriptor of "};
  return concat(printable(parameter.name), " (", kinds[static_cast<size_t>(parameter.kind)],
                nameOf(parameter.type), ")");
}

// The limits are those that cuda.h lists for cuTensorMapEncodeIm2col.
Status checkIm2col(const std::optional<Im2col> &given, const Parameter &parameter) {
  auto bad = [&](const auto &...words) {
    return badInput("", concat(describe(parameter), words...));
  };
  size_t rank = parameter.im2colRank;
  if (rank == 0)
    return given ? bad(" is no descriptor in im2col mode; remove \"im2col\"") : Status();
  if (rank < 3 || rank > 5)
    return bad(" is in im2col mode, so its tensor must have 3 to 5 dimensions");
  if (!given)
    return bad(R"( is in im2col mode; give it "im2col" in case.json)");
  auto holds = [](const std::vector<int64_t> &list, size_t count, int64_t low, int64_t high) {
    return list.size() == count &&
           llvm::all_of(list, [&](int64_t each) { return low <= each && each <= high; });
  };
  // The corners of all the dimensions of space share 16 bits.
  int64_t end = int64_t{1} << (16 / (rank - 2) - 1);
  for (const std::vector<int64_t> *corner : {&given->lowerCorner, &given->upperCorner})
    if (!holds(*corner, rank - 2, -end, end - 1))
      return bad(": each corner must have ", plural(rank - 2, "number"), " from ", -end, " to ",
                 end - 1);
  if (!holds(given->elementStrides, rank, 1, 8))
    return bad(": its element strides must be ", rank, " numbers from 1 to 8");
  return {};
}

Result<Launch> bind(Case source, const Signature &signature) {
  TILECHECK_TRY(checkAllGiven(source, signature));
  Launch launch{source.grid};
  for (auto [given, parameter] : llvm::zip(source.arguments, signature.parameters))
    launch.arguments.push_back(TILECHECK_GET(bindArgument(source, given, parameter)));
  TILECHECK_TRY(checkBufferTypes(source, signature, launch));
  launch.buffers = std::move(source.buffers);
  return launch;
}

} // namespace tilecheck
