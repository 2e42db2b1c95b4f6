#include "ir/module/Module.h"

#include "ir/dialect/Dialects.h"
#include "ir/module/Forks.h"
#include "ir/module/Origins.h"
#include "ir/module/Readable.h"
#include "ir/text/Prescan.h"
#include "ir/upgrade/GpuOps.h"
#include "ir/upgrade/Respell.h"
#include "ir/upgrade/Upgrade.h"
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

/// The offset of a line and column, both counted from 1.
size_t offsetIn(StringRef text, size_t line, size_t column) {
  StringRef rest = text;
  for (; line > 1 && rest.contains('\n'); --line)
    rest = rest.substr(rest.find('\n') + 1);
  return text.size() - rest.substr(std::max<size_t>(column, 1) - 1).size();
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

/// Loading the dialects costs half as much as reading a kernel, so a context serves several
/// modules, one after the other. It never frees a type or an attribute, so it does not serve many.
class ContextLease {
public:
  explicit ContextLease(StringRef text) {
    constexpr size_t mostBytes = 1 << 20;
    // A context remembers the names of resources, and gives a second one another name.
    if (text.size() > mostBytes || text.contains("resource"))
      bytesRead = mostBytes;
    else if (spare.context)
      std::tie(context, bytesRead) = std::pair(std::move(spare.context), spare.bytesRead);
    // Rewrites add to the context too, however short the text is.
    constexpr size_t leastBytes = 4 << 10;
    bytesRead += std::max(text.size(), leastBytes);
    isReusable = bytesRead < mostBytes;
    if (!context) {
      context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
      context->printOpOnDiagnostic(false);
      tt::loadDialects(*context);
      loadRetiredOps(*context);
    }
    firstRelease = tt::printedRelease(context.get());
  }
  ContextLease(const ContextLease &) = delete;
  ~ContextLease() {
    tt::setPrintedRelease(context.get(), firstRelease);
    // Running out of memory may have left its tables half changed.
    if (isReusable && std::uncaught_exceptions() == 0)
      spare = {std::move(context), bytesRead};
  }

  std::unique_ptr<MLIRContext> context;

private:
  struct Spare {
    std::unique_ptr<MLIRContext> context;
    size_t bytesRead = 0;
  };
  static thread_local Spare spare;

  size_t bytesRead = 0;
  bool isReusable = false;
  Release firstRelease;
};

thread_local ContextLease::Spare ContextLease::spare;

} // namespace

struct Module::State {
  State(Source source, EditedText text) : source(std::move(source)), text(std::move(text)) {}

  Status parse();
  LogicalResult upgrade();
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

  Status rewrite(function_ref<LogicalResult()> action) {
    origins.attach(*file);
    Status status = capture(action);
    origins.detach(*file);
    return status;
  }

  Source source;
  /// What the parser reads.
  EditedText text;
  ContextLease lease{text.text()};
  MLIRContext &context = *lease.context;
  OwningOpRef<ModuleOp> file;
  Origins origins;
  SymbolTableCollection symbols;
};

Failure Module::State::describe(Diagnostic &diagnostic) const {
  std::string message = diagnostic.str();
  Failure::Kind kind = Failure::Kind::Error;
  std::optional<std::string> op = unknownOpIn(message);
  if (StringRef(source.fileName()).ends_with(".py") &&
      !StringRef(text.text()).contains("tt.func")) {
    message = "this is Python, not Triton IR; run a script with `python -m tilecheck`, whose "
              "--against checks the compiler and whose --record saves cases";
  } else if (op && StringRef(text.text()).rtrim().ends_with(*op)) {
    message = "the text ends in the middle of an op; is the file cut short?";
  } else if (op) {
    kind = Failure::Kind::Inconclusive;
    message = concat("unsupported op `", *op, "`");
  } else if (StringRef(message).starts_with("custom op '") &&
             StringRef(message).contains("' is unknown")) {
    message = "expected an op of Triton IR, such as `module` or `tt.func`";
  } else if (StringRef(message).starts_with("redefinition of") &&
             StringRef(message).contains(" alias id ")) {
    message += "; if there are several modules here, keep only the one with the kernel";
  }

  Location location = diagnostic.getLocation();
  size_t offset = 0;
  if (const Origins::Origin *origin = Origins::in(location))
    offset = origin->offset;
  else if (auto place = dyn_cast<FileLineColLoc>(location); place && isImplicit(place))
    offset = text.originOf(offsetIn(text.text(), place.getLine(), place.getColumn()));
  else
    return {kind, shortened(std::move(message)), source.fileName(), {}};
  if (std::optional<std::string> forked =
          op ? std::nullopt : forkedOpAt(source.text(), offset, diagnostic.str(), context)) {
    kind = Failure::Kind::Inconclusive;
    message = concat("unsupported form of `", *forked, "`, perhaps that of a fork: ", message);
  }
  return source.failureAt(offset, kind, shortened(std::move(message)));
}

Status Module::State::parse() {
  llvm::SourceMgr manager;
  manager.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text.text(), bufferName), SMLoc());
  file = ModuleOp::create(UnknownLoc::get(&context));
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  AsmParserState parsed;
  TILECHECK_TRY(
      capture([&] { return parseAsmSourceFile(manager, file->getBody(), config, &parsed); }));
  origins.record(*file, parsed, text);
  return {};
}

LogicalResult Module::State::upgrade() {
  if (failed(upgradeOps(*file)))
    return failure();
  upgradeGpuOps(*file);
  if (failed(mlir::verify(*file)))
    return failure();
  if (StringRef(text.text()).contains(bias15E4M3))
    upgradeBias15(*file);
  return success();
}

Module::Module(std::unique_ptr<State> state) : state(std::move(state)) {}
Module::Module(Module &&) noexcept = default;
Module &Module::operator=(Module &&) noexcept = default;
Module::~Module() = default;

namespace {

struct CheckedModule {
  std::string bytes, fileName, target;
  Module module;
};

/// Most input is read twice in a row: to see that it needs no repair, and then to be used.
thread_local std::optional<CheckedModule> lastChecked;

} // namespace

Status checkReadable(std::string_view bytes, std::string_view fileName, std::string_view target) {
  Module module = TILECHECK_GET(Module::read(bytes, fileName, target));
  lastChecked = {std::string(bytes), std::string(fileName), std::string(target), std::move(module)};
  return {};
}

Result<Module> Module::read(std::string_view bytes, std::string_view fileName,
                            std::string_view target) {
  if (std::optional<CheckedModule> last = std::exchange(lastChecked, std::nullopt);
      last && last->bytes == bytes && last->fileName == fileName && last->target == target)
    return std::move(last->module);
  Source source = TILECHECK_GET(Source::fromBytes(bytes, fileName));
  TILECHECK_TRY(prescan(source));
  Meanings meanings = TILECHECK_GET(meaningsIn(source, target));
  EditedText text = respell(source.text(), meanings);
  auto state = std::make_unique<State>(std::move(source), std::move(text));
  TILECHECK_TRY(state->parse());
  TILECHECK_TRY(state->rewrite([&] { return state->upgrade(); }));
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

SourceLoc Module::placeOf(Operation *op) const {
  return state->source.placeOf(state->origins.offsetOf(op));
}

Failure Module::failureAt(Operation *op, Failure::Kind kind, std::string message) const {
  return state->source.failureAt(state->origins.offsetOf(op), kind, shortened(std::move(message)));
}

bool Module::isOfFork() const { return tilecheck::isOfFork(state->source.text(), state->context); }

StringRef Module::spellingOf(Value value) const { return state->origins.nameOf(value); }

Status Module::rewrite(function_ref<LogicalResult(ModuleOp)> change) {
  Status status = state->rewrite([&] { return change(root()); });
  if (status)
    return {};
  Failure failure = status.failure();
  failure.kind = Failure::Kind::Inconclusive;
  return failure;
}

bool Module::isImplicit(FileLineColRange location) { return location.getFilename() == bufferName; }

} // namespace tilecheck
