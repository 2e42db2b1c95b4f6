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

  llvm::ArrayRef bytes(reinterpret_cast<const uint8_t *>(code.data()), code.size());
  llvm::SmallString<128> text;
  llvm::raw_svector_ostream stream(text);
  for (uint64_t offset = 0, size = 0; offset + 4 <= bytes.size(); offset += size) {
    llvm::MCInst instruction;
    text.clear();
    if (decoder->getInstruction(instruction, size, bytes.drop_front(offset), offset,
                                llvm::nulls()) == llvm::MCDisassembler::Success) {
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
