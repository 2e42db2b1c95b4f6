#include "ir/Module.h"

#include "ir/Prescan.h"
#include "ir/dialect/Dialects.h"
#include "support/Text.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace tilecheck {
namespace {

/// The file name in the locations that point into the text itself.
constexpr StringLiteral bufferName = "<IR text>";

/// MLIR quotes types and attributes in full.
std::string shortened(std::string message) {
  constexpr size_t longest = 600;
  if (message.size() > longest)
    message.replace(longest, std::string::npos, "...");
  return printable(message);
}

/// The op that one of MLIR's own messages calls unknown, if that is what it says.
std::optional<std::string> unknownOpIn(StringRef message) {
  bool isUnknown = message.starts_with("unregistered operation '") ||
                   (message.starts_with("custom op '") && message.contains("' is unknown")) ||
                   (message.starts_with("Dialect `") && message.contains(" custom op '"));
  if (!isUnknown)
    return std::nullopt;
  StringRef name = message.substr(message.find(" op")).split('\'').second.split('\'').first;
  // A word with no dialect is more likely prose than an op.
  auto [dialect, op] = name.split('.');
  if (dialect.empty() || op.empty())
    return std::nullopt;
  return name.str();
}

} // namespace

struct Module::State {
  State(Source source, std::string text) : source(std::move(source)), text(std::move(text)) {
    context.printOpOnDiagnostic(false);
    tt::loadDialects(context);
  }

  Status parse();
  Status verify();
  Failure describe(Diagnostic &diagnostic) const;

  /// The first error that MLIR reports during `action`.
  Status capture(function_ref<LogicalResult()> action) {
    std::optional<Failure> first;
    ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
      if (!first && diagnostic.getSeverity() == DiagnosticSeverity::Error)
        first = describe(diagnostic);
    });
    if (succeeded(action()) && !first)
      return {};
    return first.value_or(badInput(source.fileName(), "this is not valid Triton IR"));
  }

  /// An op that the text leaves out, such as a loop's yield, stands where its parent does.
  size_t offsetOf(Operation *op) const {
    for (; op; op = op->getParentOp())
      if (const auto *definition = positions.getOpDef(op))
        return definition->loc.Start.getPointer() - text.data();
    return 0;
  }

  Source source;
  /// What the parser reads, and `positions` point into.
  std::string text;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> file;
  AsmParserState positions;
  SymbolTableCollection symbols;
};

Failure Module::State::describe(Diagnostic &diagnostic) const {
  std::string message = diagnostic.str();
  Failure::Kind kind = Failure::Kind::Error;
  std::optional<std::string> op = unknownOpIn(message);
  if (op && StringRef(text).rtrim().ends_with(*op)) {
    message = "the text ends in the middle of an op; is the file cut short?";
  } else if (op) {
    kind = Failure::Kind::Inconclusive;
    message = concat("unsupported op `", *op, "`");
  } else if (StringRef(message).starts_with("custom op '") &&
             StringRef(message).contains("' is unknown")) {
    message = "expected an op of Triton IR, such as `module` or `tt.func`";
  }
  message = shortened(std::move(message));

  Location location = diagnostic.getLocation();
  if (auto *broken = OpaqueLoc::getUnderlyingLocationOrNull<Operation *>(location))
    return source.failureAt(offsetOf(broken), kind, std::move(message));
  if (auto place = dyn_cast<FileLineColLoc>(location); place && isMadeUp(place))
    return source.failureAt(source.offsetOf(place.getLine(), place.getColumn()), kind,
                            std::move(message));
  return {kind, std::move(message), source.fileName(), {}};
}

Status Module::State::parse() {
  llvm::SourceMgr manager;
  manager.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, bufferName), SMLoc());
  file = ModuleOp::create(UnknownLoc::get(&context));
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  return capture([&] { return parseAsmSourceFile(manager, file->getBody(), config, &positions); });
}

Status Module::State::verify() {
  auto check = [&] { return capture([&] { return mlir::verify(*file); }); };
  if (check())
    return {};
  // The verifier names Python lines, which many ops share. Ask again, for the op itself.
  file->walk([&](Operation *op) {
    Location self = OpaqueLoc::get(op, &context);
    op->setLoc(self);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(self);
  });
  return check();
}

Module::Module(std::unique_ptr<State> state) : state(std::move(state)) {}
Module::Module(Module &&) noexcept = default;
Module &Module::operator=(Module &&) noexcept = default;
Module::~Module() = default;

Result<Module> Module::read(std::string_view bytes, std::string_view fileName,
                            std::string_view /*target*/) {
  Result<Source> source = Source::fromBytes(bytes, fileName);
  TILECHECK_TRY(source);
  Result<std::string> text = prescan(*source);
  TILECHECK_TRY(text);
  auto state = std::make_unique<State>(std::move(*source), std::move(*text));
  TILECHECK_TRY(state->parse());
  TILECHECK_TRY(state->verify());
  return Module(std::move(state));
}

ModuleOp Module::root() const {
  ModuleOp module = *state->file;
  while (llvm::hasSingleElement(*module.getBody()) && isa<ModuleOp>(module.getBody()->front()))
    module = cast<ModuleOp>(module.getBody()->front());
  return module;
}

Result<tt::FuncOp> Module::findKernel(std::string_view name) const {
  SmallVector<tt::FuncOp> found;
  SmallVector<StringRef> kernels;
  for (tt::FuncOp function : root().getOps<tt::FuncOp>()) {
    if (function.isPublic())
      kernels.push_back(function.getName());
    if (name.empty() ? function.isPublic() : function.getName() == StringRef(name))
      found.push_back(function);
  }
  if (found.size() == 1)
    return found.front();

  const std::string &file = state->source.fileName();
  if (auto modules = root().getOps<ModuleOp>(); kernels.empty() && !modules.empty())
    return failureAt(*modules.begin(), Failure::Kind::Error,
                     "this module is not alone in the file; keep only the one with the kernel");
  if (kernels.empty())
    return badInput(file, "there is no kernel here; expected Triton IR with a `tt.func public`");
  std::string choices = shortened(llvm::join(kernels, ", "));
  if (name.empty())
    return badInput(file, concat("there are several kernels; name one as the entry: ", choices));
  return badInput(file, concat("there is no function `", printable(name),
                               "`; name one of these as the entry: ", choices));
}

tt::FuncOp Module::calleeOf(tt::CallOp call) const {
  return state->symbols.lookupNearestSymbolFrom<tt::FuncOp>(call, call.getCalleeAttr());
}

std::string Module::placeOf(Operation *op) const {
  return state->source.placeOf(state->offsetOf(op));
}

Failure Module::failureAt(Operation *op, Failure::Kind kind, std::string message) const {
  return state->source.failureAt(state->offsetOf(op), kind, shortened(std::move(message)));
}

StringRef Module::spellingOf(BlockArgument argument) const {
  const auto *block = state->positions.getBlockDef(argument.getOwner());
  if (!block || argument.getArgNumber() >= block->arguments.size())
    return {};
  SMRange range = block->arguments[argument.getArgNumber()].loc;
  return StringRef(range.Start.getPointer(), range.End.getPointer() - range.Start.getPointer())
      .ltrim('%');
}

bool Module::isMadeUp(FileLineColRange location) { return location.getFilename() == bufferName; }

} // namespace tilecheck
