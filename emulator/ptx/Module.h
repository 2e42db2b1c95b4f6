// The outline of a PTX module: its target, variables, functions and source files.
#pragma once

#include "emulator/ptx/lanes/Reader.h"

#include <map>
#include <span>

namespace tilecheck::emulator::ptx {

struct Function {
  const Statement *head = nullptr;
  /// Those between its head and its body.
  std::span<const Statement> directives;
  /// With its braces. Empty if the function is only declared.
  std::span<const Statement> body;
};

struct Module {
  unsigned capability = 0;
  std::vector<const Statement *> declarations;
  std::map<std::string, Function> functions;
  /// By the number that `.loc` gives.
  std::map<uint64_t, std::string> files;
};

/// It points into `statements`. An Error, at `path`, if they are no module.
Result<Module> outlineModule(std::span<const Statement> statements, const std::string &path);

/// The entry called `name`, or with none given the only one.
Result<const Function *> findEntry(const Module &module, const std::string &name,
                                   const std::string &path);

/// The numbers with which a directive's arguments start.
std::vector<uint64_t> numbersOf(const Statement &directive);

} // namespace tilecheck::emulator::ptx
