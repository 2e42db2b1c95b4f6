// Prints the candidates that one rewrite of the reducer makes of a kernel, for FileCheck to read.
// The file's name, up to its first dot, names the rewrite. Without a file, this lists the rewrites.
#include "fuzz/reduce/Reducible.h"
#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace tilecheck;
using namespace tilecheck::reduce;
namespace cl = llvm::cl;

namespace {

struct Flags {
  cl::opt<std::string> file{cl::Positional, cl::desc("REWRITE.ttir")};
  cl::opt<Needs> needs{
      "needs", cl::init(Needs::Kernel),
      cl::values(clEnumValN(Needs::Kernel, "kernel", "as a crash does"),
                 clEnumValN(Needs::KernelAndLaunch, "launch", "as a wrong result does"),
                 clEnumValN(Needs::SameValues, "values", "as a recorded result does"))};
  cl::list<unsigned> grid{"grid", cl::CommaSeparated};
  cl::list<std::string> arguments{"arg", cl::desc("a number, or a buffer such as f32:1,2.5")};
  cl::list<std::string> options{"option", cl::desc("such as num_warps=8")};
};

template <typename Value>
Value orExit(Result<Value> result) {
  if (!result)
    llvm::reportFatalUsageError(llvm::Twine(result.failure().summary()));
  return std::move(*result);
}

Number numberOf(llvm::StringRef text) {
  if (std::optional<Number> number = parseNumber(text))
    return *number;
  llvm::reportFatalUsageError("not a number: " + text);
}

void addArgument(Case &source, llvm::StringRef text) {
  auto [type, values] = text.split(':');
  if (values.empty())
    return source.arguments.push_back({numberOf(text)});
  if (type != "i32" && type != "f32")
    llvm::reportFatalUsageError("a buffer is of i32 or f32");
  llvm::SmallVector<llvm::StringRef> elements;
  values.split(elements, ',');
  Buffer buffer{.name = concat("arg", source.arguments.size()),
                .type = type == "f32" ? Scalar::F32 : Scalar::I32,
                .shape = {static_cast<int64_t>(elements.size())},
                .bytes = Bytes(4 * elements.size())};
  for (auto [index, value] : llvm::enumerate(elements)) {
    uint64_t bits = orExit(encodeNumber(numberOf(value), buffer.type));
    std::memcpy(buffer.bytes.data() + 4 * index, &bits, 4);
  }
  source.arguments.push_back({CaseArgument::Address{buffer.name}});
  source.buffers.push_back(std::move(buffer));
}

Case caseOf(const Flags &flags) {
  Case source{.kernelPath = flags.file,
              .kernelText = orExit(readText(flags.file, maxKernelBytes)),
              .target = "cuda:90"};
  for (auto [size, given] : llvm::zip(source.grid, flags.grid))
    size = given;
  for (const std::string &argument : flags.arguments)
    addArgument(source, argument);
  for (llvm::StringRef option : flags.options) {
    auto [name, value] = option.split('=');
    source.options.emplace(name, llvm::cantFail(json::parse(value)));
  }
  return source;
}

std::string argumentText(const Case &source, const CaseArgument &argument) {
  if (const auto *number = std::get_if<Number>(&argument.value))
    return spell(*number);
  const auto *address = std::get_if<CaseArgument::Address>(&argument.value);
  if (!address)
    return "null";
  const Buffer &buffer = source.buffers[orExit(source.locate(*address, ""))];
  size_t width = byteWidth(buffer.type);
  std::vector<std::string> values(buffer.elementCount());
  for (auto [index, value] : llvm::enumerate(values))
    value = valueText(buffer.bitsAt(index * width, width), buffer.type, buffer.isUnsigned);
  return concat("[", llvm::join(values, ", "), "]");
}

std::string caseText(const Case &source) {
  std::string text = concat(source.kernelText, "grid: ", source.grid[0], " ", source.grid[1], " ",
                            source.grid[2], "\nargs:");
  for (const CaseArgument &argument : source.arguments)
    text += concat(" ", argumentText(source, argument));
  return concat(text, "\noptions: ", jsonText(toJson(source.options)),
                "\nfirst stage: ", source.firstStage.empty() ? "default" : source.firstStage, "\n");
}

std::set<std::string_view> namesFor(std::initializer_list<Needs> allNeeds) {
  std::set<std::string_view> names;
  for (Needs needs : allNeeds)
    for (Grain grain : {Grain::Coarse, Grain::Fine})
      for (std::string_view name : rewritesFor(needs, grain))
        names.insert(name);
  return names;
}

} // namespace

int main(int argc, char **argv) {
  Flags flags;
  cl::ParseCommandLineOptions(argc, argv);
  if (flags.file.empty()) {
    for (std::string_view name :
         namesFor({Needs::Kernel, Needs::KernelAndLaunch, Needs::SameValues}))
      llvm::outs() << name << "\n";
    return 0;
  }
  llvm::StringRef rewrite = llvm::sys::path::filename(flags.file).split('.').first;
  if (!namesFor({flags.needs}).contains(rewrite))
    llvm::reportFatalUsageError("with these needs, the search has no rewrite " + rewrite);

  Reducible reducible = orExit(Reducible::open(caseOf(flags), {.needs = flags.needs}));
  // The search does not test a candidate twice either.
  std::set<std::string> seen;
  for (const Proposal &proposal : reducible.propose(rewrite))
    if (std::optional<Case> candidate = proposal.make())
      if (auto [text, isNew] = seen.insert(caseText(*candidate)); isNew)
        llvm::outs() << "candidate " << seen.size() << "\n" << *text;
  llvm::outs() << "candidates: " << seen.size() << "\n";
}
