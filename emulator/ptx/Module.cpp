#include "emulator/ptx/Module.h"

#include "support/Text.h"

#include "llvm/ADT/StringRef.h"

namespace tilecheck::emulator::ptx {
namespace {

using llvm::StringRef;
using enum Statement::Kind;

bool isOfModule(const Statement &directive) {
  return directive.name == ".file" || directive.name == ".section";
}

/// Takes the function with which `rest` starts.
Result<ptx::Function> takeFunction(std::span<const Statement> &rest, const std::string &path) {
  size_t start = 1;
  while (start < rest.size() && rest[start].kind == Directive && !isOfModule(rest[start]))
    ++start;
  size_t end = start;
  if (start < rest.size() && rest[start].kind == OpenScope)
    for (int depth = 0; end == start || depth > 0; ++end) {
      if (end == rest.size())
        return badInput({path, rest[0].line},
                        concat("the PTX ends within `", printable(rest[0].name), "`"));
      depth += (rest[end].kind == OpenScope ? 1 : 0) - (rest[end].kind == CloseScope ? 1 : 0);
    }
  ptx::Function function{rest.data(), rest.subspan(1, start - 1), rest.subspan(start, end - start)};
  rest = rest.subspan(end);
  return function;
}

void followDirective(const Statement &directive, Module &module) {
  StringRef arguments = directive.arguments;
  if (directive.name == ".target")
    arguments.split("sm_").second.consumeInteger(10, module.capability);
  if (std::vector<uint64_t> numbers = numbersOf(directive);
      directive.name == ".file" && !numbers.empty())
    module.files[numbers[0]] = arguments.split('"').second.rsplit('"').first;
}

} // namespace

std::vector<uint64_t> numbersOf(const Statement &directive) {
  std::vector<uint64_t> numbers;
  StringRef rest = directive.arguments;
  for (uint64_t number = 0; !(rest = rest.ltrim(" \t,")).consumeInteger(10, number);)
    numbers.push_back(number);
  return numbers;
}

Result<Module> outlineModule(std::span<const Statement> statements, const std::string &path) {
  Module module;
  while (!statements.empty()) {
    const Statement &statement = statements.front();
    if (statement.kind == Entry || statement.kind == Statement::Kind::Function) {
      ptx::Function function = TILECHECK_GET(takeFunction(statements, path));
      if (ptx::Function &known = module.functions[statement.name]; known.body.empty())
        known = function;
      continue;
    }
    if (statement.name == ".address_size" && numbersOf(statement) != std::vector<uint64_t>{64})
      return inconclusive({path, statement.line},
                          "the emulator runs only PTX with `.address_size 64`");
    if (statement.kind == Variables)
      module.declarations.push_back(&statement);
    else if (statement.kind == Directive)
      followDirective(statement, module);
    else
      return badInput({path, statement.line},
                      "this is not a PTX module: a statement stands outside any function");
    statements = statements.subspan(1);
  }
  if (module.capability == 0)
    return badInput(path, "this is not a PTX module: it has no `.target sm_..`");
  return module;
}

Result<const ptx::Function *> findEntry(const Module &module, const std::string &name,
                                        const std::string &path) {
  std::vector<const ptx::Function *> entries;
  std::string names;
  for (const auto &[known, function] : module.functions) {
    if (function.head->kind != Entry || function.body.empty())
      continue;
    if (known == name)
      return &function;
    names += concat(entries.empty() ? "" : ", ", printable(known));
    entries.push_back(&function);
  }
  if (entries.empty())
    return badInput(path, "the PTX has no `.entry`");
  if (name.empty() && entries.size() == 1)
    return entries.front();
  return badInput(path, name.empty()
                            ? concat("the PTX has several entries: ", names)
                            : concat("the PTX has no entry ", printable(name), ", only ", names));
}

} // namespace tilecheck::emulator::ptx
