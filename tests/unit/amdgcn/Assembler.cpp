#include "tests/unit/amdgcn/Assembler.h"

#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectWriter.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

namespace tilecheck::emulator::amdgcn {
namespace {

namespace elf = llvm::ELF;

Result<std::string> makeObject(const std::string &text, const std::string &arch) {
  static const llvm::Triple triple("amdgcn-amd-amdhsa");
  static const llvm::Target &target = *[] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    std::string error;
    return llvm::TargetRegistry::lookupTarget(triple, error);
  }();
  std::string messages;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  sources.setDiagHandler(
      [](const llvm::SMDiagnostic &each, void *all) {
        llvm::raw_string_ostream stream(*static_cast<std::string *>(all));
        each.print("", stream, /*ShowColors=*/false);
      },
      &messages);

  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCRegisterInfo> registers(target.createMCRegInfo(triple));
  std::unique_ptr<llvm::MCAsmInfo> assembly(target.createMCAsmInfo(*registers, triple, options));
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget(target.createMCSubtargetInfo(triple, arch, ""));
  std::unique_ptr<llvm::MCInstrInfo> opcodes(target.createMCInstrInfo());
  llvm::MCContext context(triple, assembly.get(), registers.get(), subtarget.get(), &sources,
                          &options);
  std::unique_ptr<llvm::MCObjectFileInfo> format(target.createMCObjectFileInfo(context, true));
  context.setObjectFileInfo(format.get());

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  std::unique_ptr<llvm::MCAsmBackend> backend(
      target.createMCAsmBackend(*subtarget, *registers, options));
  std::unique_ptr<llvm::MCObjectWriter> writer = backend->createObjectWriter(stream);
  std::unique_ptr<llvm::MCStreamer> streamer(target.createMCObjectStreamer(
      triple, context, std::move(backend), std::move(writer),
      std::unique_ptr<llvm::MCCodeEmitter>(target.createMCCodeEmitter(*opcodes, context)),
      *subtarget));
  std::unique_ptr<llvm::MCAsmParser> parser(
      llvm::createMCAsmParser(sources, context, *streamer, *assembly));
  std::unique_ptr<llvm::MCTargetAsmParser> targetParser(
      target.createMCAsmParser(*subtarget, *parser, *opcodes, options));
  parser->setTargetParser(*targetParser);
  if (parser->Run(/*NoInitialTextSection=*/false))
    return badInput("", "the assembler refuses this: " + messages);
  return object.str().str();
}

/// Resolves the distances from descriptors to their code, and adds a segment for `.text`.
Result<std::string> link(const std::string &object) {
  auto file = llvm::cantFail(llvm::object::ELF64LEFile::create(object));
  std::string linked = object;
  linked.resize(llvm::alignTo(linked.size(), 8));
  auto replace = [&](const auto *old, const auto &value) {
    std::memcpy(&linked[reinterpret_cast<const char *>(old) - object.data()], &value, sizeof value);
  };
  auto header = file.getHeader();
  header.e_type = elf::ET_DYN;
  header.e_phoff = linked.size();
  header.e_phentsize = sizeof(elf::Elf64_Phdr);
  header.e_phnum = 1;
  replace(&file.getHeader(), header);

  for (const auto &section : llvm::cantFail(file.sections())) {
    if ((section.sh_flags & elf::SHF_EXECINSTR) != 0) {
      elf::Elf64_Phdr segment{.p_type = elf::PT_LOAD,
                              .p_flags = elf::PF_R | elf::PF_X,
                              .p_offset = section.sh_offset,
                              .p_filesz = section.sh_size,
                              .p_memsz = section.sh_size};
      linked.append(reinterpret_cast<const char *>(&segment), sizeof segment);
    }
    if (section.sh_type != elf::SHT_RELA)
      continue;
    const auto *symbols = llvm::cantFail(file.getSection(section.sh_link));
    const auto *code = llvm::cantFail(file.getSection(section.sh_info));
    for (const auto &each : llvm::cantFail(file.relas(section))) {
      if (each.getType(false) != elf::R_AMDGPU_REL64)
        return badInput("", "this relocation needs a real linker");
      const auto *symbol = llvm::cantFail(file.getRelocationSymbol(each, symbols));
      replace(&object[code->sh_offset + each.r_offset],
              uint64_t{symbol->st_value + each.r_addend - each.r_offset});
    }
    replace(&section.sh_type, uint32_t{elf::SHT_NULL});
  }
  return linked;
}

} // namespace

Result<std::string> assemble(const std::string &text, const std::string &arch) {
  return link(TILECHECK_GET(makeObject(text, arch)));
}

} // namespace tilecheck::emulator::amdgcn
