#include "emulator/amdgcn/Disassembler.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/TargetSelect.h"

namespace tilecheck::emulator::amdgcn {
namespace {

/// LLVM 22 crashes on an `f8f6f4` MFMA whose `cbsz` or `blgp` names no format.
bool namesNoFormat(llvm::ArrayRef<uint8_t> bytes) {
  constexpr uint16_t scales = 0xd3ac, first = 0xd3ad, second = 0xd3ae, lastFormat = 4;
  uint64_t words = llvm::support::endian::read64le(bytes.data());
  uint16_t opcode = words >> 16;
  if (opcode == scales) {
    words = llvm::support::endian::read64le(&bytes[8]);
    opcode = words >> 16;
  }
  return (opcode == first || opcode == second) &&
         std::max(words >> 8 & 7, words >> 61) > lastFormat;
}

} // namespace

void disassemble(std::span<const std::byte> code, const std::string &arch,
                 llvm::function_ref<bool(uint32_t, uint32_t, std::string_view)> visit) {
  static const llvm::Triple triple("amdgcn-amd-amdhsa");
  static const llvm::Target &target = *[] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    std::string error;
    return llvm::TargetRegistry::lookupTarget(triple, error);
  }();
  std::unique_ptr<llvm::MCRegisterInfo> registers(target.createMCRegInfo(triple));
  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCAsmInfo> assembly(target.createMCAsmInfo(*registers, triple, options));
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget(target.createMCSubtargetInfo(triple, arch, ""));
  std::unique_ptr<llvm::MCInstrInfo> opcodes(target.createMCInstrInfo());
  llvm::MCContext context(triple, assembly.get(), registers.get(), subtarget.get());
  std::unique_ptr<llvm::MCDisassembler> decoder(target.createMCDisassembler(*subtarget, context));
  std::unique_ptr<llvm::MCInstPrinter> printer(
      target.createMCInstPrinter(triple, 0, *assembly, *opcodes, *registers));

  // LLVM crashes if the literal of the last instruction is missing.
  std::vector<uint8_t> padded(code.size() + 16);
  std::memcpy(padded.data(), code.data(), code.size());
  llvm::ArrayRef bytes(padded);
  llvm::SmallString<128> text;
  llvm::raw_svector_ostream stream(text);
  for (uint64_t offset = 0, size = 0; offset + 4 <= code.size(); offset += size) {
    llvm::MCInst instruction;
    text.clear();
    if (!namesNoFormat(bytes.drop_front(offset)) &&
        decoder->getInstruction(instruction, size, bytes.drop_front(offset), offset,
                                llvm::nulls()) == llvm::MCDisassembler::Success &&
        offset + size <= code.size()) {
      printer->printInst(&instruction, offset, "", *subtarget, stream);
      // LLVM 22 takes no constant for the scale of an MFMA, though the manual does.
      constexpr llvm::StringRef remark = "/*Invalid immediate*/";
      for (size_t at = 0; (at = text.find(remark)) != llvm::StringRef::npos;)
        text.erase(text.begin() + at, text.begin() + at + remark.size());
    } else {
      size = 4;
      stream << ".long " << llvm::format_hex(llvm::support::endian::read32le(&bytes[offset]), 10);
    }
    if (!visit(offset, size, text.str().trim()))
      return;
  }
}

} // namespace tilecheck::emulator::amdgcn
