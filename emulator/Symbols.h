// Gives the variables of a PTX module their addresses, and the special registers their meaning.
#pragma once

#include "emulator/Program.h"
#include "emulator/ptx/Decoder.h"

namespace tilecheck::emulator {

class Symbols {
public:
  Symbols(Program &program, ptx::Decoder &decoder) : program(program), decoder(decoder) {}

  void openScope() { scopes.emplace_back(); }
  void closeScope() { scopes.pop_back(); }

  Status declare(const ptx::Variable &variable);
  Status declareKernelParameter(const ptx::Variable &variable);
  /// Makes `name` mean `address`, in the current scope.
  void alias(const std::string &name, uint64_t address) { scopes.back()[name] = address; }
  std::optional<uint64_t> find(const std::string &name) const;

  /// Puts its address in the place of each variable's name. Declares the special registers that
  /// `term` names.
  void resolve(ptx::Term &term);

private:
  Result<uint64_t> addStatic(const ptx::Variable &variable);

  Program &program;
  ptx::Decoder &decoder;
  std::vector<std::map<std::string, uint64_t>> scopes{1};
  std::map<std::string, uint32_t> specials;
  uint64_t sharedEnd = firstSharedAddress;
  bool hasDynamicShared = false;
};

} // namespace tilecheck::emulator
