// Gives the variables of a PTX module their addresses, and the special registers their meaning.
#pragma once

#include "emulator/ptx/Program.h"
#include "emulator/ptx/lanes/Decoder.h"

namespace tilecheck::emulator::ptx {

class Symbols {
public:
  Symbols(Program &program, Decoder &decoder) : program(program), decoder(decoder) {}

  void openScope() { scopes.emplace_back(); }
  void closeScope() { scopes.pop_back(); }

  Status declare(const Variable &variable);
  Status declareKernelParameter(const Variable &variable);
  /// Makes `name` mean `address`, in the current scope.
  void alias(const std::string &name, uint64_t address) { scopes.back()[name] = address; }
  std::optional<uint64_t> find(const std::string &name) const;

  /// Puts its address in the place of each variable's name. Declares the special registers that
  /// `term` names. The address of a shared variable is one, since it differs between blocks.
  void resolve(Term &term);

private:
  Result<uint64_t> addStatic(const Variable &variable);
  uint64_t sharedEnd() const { return program.firstSharedAddress + program.staticSharedBytes; }

  Program &program;
  Decoder &decoder;
  std::vector<std::map<std::string, uint64_t>> scopes{1};
  std::map<std::pair<SpecialRegister::Kind, uint32_t>, uint32_t> specials;
  bool hasDynamicShared = false;
};

} // namespace tilecheck::emulator::ptx
