#include "emulator/amdgcn/Loader.h"

#include "emulator/amdgcn/Disassembler.h"
#include "emulator/amdgcn/Dispatch.h"
#include "emulator/amdgcn/Guesses.h"
#include "emulator/amdgcn/instructions/Instructions.h"
#include "support/Target.h"
#include "support/Text.h"

namespace tilecheck::emulator::amdgcn {
namespace {

constexpr size_t maxInstructions = 2'000'000;

Action faultOf(const char *deed) {
  return
      [=](Step &step) -> Result<Flow> { return step.whole().fault(Fault::IllegalOperand, deed); };
}

void decodeInto(Instruction &instruction, Syntax &syntax) {
  Action action = decode(syntax);
  const char *problem = action ? syntax.finish() : "it is not known";
  if (problem) {
    instruction.action = [what = concat("`", syntax.mnemonic().str(), "`: ", problem)](
                             Step &step) -> Result<Flow> { return step.whole().unsupported(what); };
  } else if (syntax.exceedsRegisters) {
    instruction.action = faultOf("uses more registers than the kernel's descriptor asks for");
  } else {
    instruction.action = std::move(action);
    instruction.registers = std::move(syntax.registers);
  }
}

void decodeAll(Program &program) {
  const CodeObject &object = program.object;
  auto code = std::span(object.image).subspan(object.code.offset, object.code.bytes);
  uint32_t line = 0;
  auto add = [&](uint32_t offset, std::string_view text) -> Instruction & {
    if (auto function = object.functions.find(offset); function != object.functions.end()) {
      program.listing += printable(function->second) + ":\n";
      ++line;
    }
    uint32_t start = program.listing.size();
    program.listing += concat("  ", text, " // ", llvm::utohexstr(offset, true), "\n");
    return program.instructions.emplace_back(
        Instruction{.offset = offset, .line = ++line, .textOffset = start});
  };
  program.instructions.reserve(std::min(code.size() / 6, maxInstructions));
  disassemble(code, object.arch, [&](uint32_t at, uint32_t size, std::string_view text) {
    uint64_t encoding = 0;
    std::memcpy(&encoding, &code[at], std::min<size_t>(size, sizeof encoding));
    uint32_t offset = object.code.offset + at;
    Syntax syntax(text, encoding, window::statics + offset + size, program);
    decodeInto(add(offset, text), syntax);
    return program.instructions.size() <= maxInstructions;
  });
  add(object.code.offset + object.code.bytes, "s_code_end").action =
      faultOf("runs past the end of the code");
}

} // namespace

Result<Disassembly> load(std::string_view bytes, const std::string &path,
                         const std::string &entry) {
  CodeObject object = TILECHECK_GET(readCodeObject(bytes, path, entry, window::statics));
  Result<Target> target = parseTarget("hip:" + object.arch);
  if (!target)
    return badInput(path, "this code object names no target");
  if (!target->isEmulated())
    return inconclusive(path, concat(target->name(), " is not emulated"));
  TILECHECK_TRY(checkDescriptor(object, *target, path));
  auto program = std::make_shared<Program>(std::move(object), path);
  decodeAll(*program);
  if (program->instructions.size() > maxInstructions + 1)
    return inconclusive(path,
                        "the code has more than the emulator's limit of 2 million instructions");
  std::optional<uint32_t> first = program->indexAt(entryAddressOf(program->object));
  if (!first)
    return badInput(path, "this code object is damaged: its kernel starts at no instruction");
  program->entry = *first;
  markGuesses(*program);
  return Disassembly{program, program->listing};
}

} // namespace tilecheck::emulator::amdgcn
