// Turns statements into operations on numbered registers.
#pragma once

#include "emulator/ptx/lanes/Form.h"
#include "emulator/ptx/lanes/Reader.h"

#include <map>

namespace tilecheck::emulator::ptx {

class Decoder {
public:
  /// Declares a register in the current scope, and gives its index.
  uint32_t declare(const std::string &name, unsigned width);
  /// Gives register `index` one more name in the current scope, and gives the index back.
  uint32_t alias(const std::string &name, uint32_t index);

  /// Follows a declaration or a brace, or appends a per-lane instruction's operations to `code`.
  /// Any other statement is inconclusive, by name.
  Status decode(const Statement &statement, std::vector<Operation> &code);
  /// The same for an instruction. A failure gives the reason alone, without the instruction's name.
  Status decodeInstruction(const Statement &statement, std::vector<Operation> &code);

  /// The operand that reads `term`, a register or a constant, as `type`.
  Result<Operand> resolve(const Term &term, PackedType type);
  Result<Operand> resolveDestination(const Term &term, PackedType type);
  /// The index of the register that `name` means in the current scope.
  std::optional<uint32_t> find(const std::string &name);
  /// A register with no name.
  uint32_t addRegister(unsigned width);
  unsigned widthOf(uint32_t index) const { return widths[index]; }

  /// Fails if a scope is still open.
  Status finish() const;

  size_t registerCount() const { return widths.size(); }

private:
  struct Family {
    uint64_t count = 0;
    unsigned width = 0;
  };
  struct Scope {
    std::map<std::string, uint32_t> registers;
    /// The declarations `name<count>`. Their members get an index when first used.
    std::map<std::string, Family> families;
  };

  Operand temporary(Type type);

  Status decodeDeclaration(const Statement &statement);
  Status decodeComposite(const Statement &statement, std::vector<Operation> &code);
  Status decodeVectorMove(const Statement &statement, const Form &form);
  Status decodeComparison(const Term &target, const Form &form, std::span<const Operand> sources);
  Status decodeElementwise(const Term &target, const Form &form, std::span<const Operand> sources);
  void emit(Operation operation, Operand destination, std::span<const Operand> sources);
  void emit(Opcode opcode, Operand destination, std::initializer_list<Operand> sources);
  void protect(Operand &source, std::vector<Operation> &code);

  std::vector<Scope> scopes{1};
  std::vector<unsigned> widths;
  /// What `findForm` has answered.
  std::map<std::string, std::optional<Form>> forms;
  /// The operations of the statement in hand.
  std::vector<Operation> steps;
};

} // namespace tilecheck::emulator::ptx
