#include "emulator/amdgcn/Guesses.h"

#include "emulator/amdgcn/Syntax.h"

#include <set>

namespace tilecheck::emulator::amdgcn {
namespace {

/// How many instructions before its loop a guess is looked for.
constexpr uint32_t reach = 256;

bool isLoad(StringRef name) { return name.contains("_load_") || name.starts_with("ds_read"); }

/// Whether its first operand is a result.
bool hasResult(StringRef name) {
  return isLoad(name) || name.starts_with("v_") ||
         (name.starts_with("s_") && !name.contains("cmp"));
}

class Trace {
public:
  explicit Trace(RegisterSpan expected) { add(expected); }

  bool isOver() const { return wanted.empty() && wantedSpills.empty(); }

  /// Goes back over one instruction, and says whether it loads something that is wanted.
  bool undo(Syntax &syntax) {
    StringRef name = syntax.mnemonic();
    llvm::ArrayRef<Operand> operands = syntax.allOperands();
    if (name.starts_with("scratch_store") && wantedSpills.erase(syntax.takeNumber("offset")) != 0)
      add(operands[1].span());
    if (!hasResult(name) || operands.empty() || !remove(operands[0].span()))
      return false;
    if (name.starts_with("scratch_load"))
      wantedSpills.insert(syntax.takeNumber("offset"));
    if (isLoad(name))
      return true;
    for (const Operand &source : operands.drop_front())
      add(source.span());
    return false;
  }

private:
  void add(RegisterSpan span) {
    for (unsigned i = 0; i < span.count; ++i)
      wanted.insert(span.first + i);
  }
  bool remove(RegisterSpan span) {
    return std::erase_if(wanted, [&](unsigned each) { return each - span.first < span.count; }) !=
           0;
  }

  std::set<unsigned> wanted;
  /// By their offset.
  std::set<int64_t> wantedSpills;
};

} // namespace

void markGuesses(Program &program) {
  for (auto [swap, expected] : program.swaps) {
    Trace trace(expected);
    for (uint32_t index = swap; index > 0 && swap - index < reach && !trace.isOver();) {
      --index;
      Syntax syntax(program.textOf(index), 0, 0, program);
      program.instructions[index].isGuess |= trace.undo(syntax);
    }
  }
}

} // namespace tilecheck::emulator::amdgcn
