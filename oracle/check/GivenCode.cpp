#include "oracle/check/GivenCode.h"

#include "compiler/kernel/Parameters.h"
#include "support/List.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Endian.h"

namespace tilecheck {
namespace {

using llvm::StringRef;

/// Every line keeps its number. Inside Markdown's fences, only what they hold is PTX.
std::string withoutMarkdown(StringRef text) {
  auto isFence = [](StringRef line) { return line.ltrim().starts_with("```"); };
  if (llvm::count_if(llvm::split(text, '\n'), isFence) < 2)
    return text.str();
  std::string kept;
  bool isInside = false;
  for (StringRef line : llvm::split(text, '\n')) {
    isInside ^= isFence(line);
    kept += concat(isInside && !isFence(line) ? line.str() : "", "\n");
  }
  return kept;
}

/// The `e_machine` of an ELF file.
std::optional<uint16_t> machineOf(StringRef bytes) {
  if (bytes.size() < sizeof(llvm::ELF::Elf64_Ehdr) || !bytes.starts_with(llvm::ELF::ElfMagic))
    return std::nullopt;
  return llvm::support::endian::read16le(bytes.data() + offsetof(llvm::ELF::Elf64_Ehdr, e_machine));
}

Result<std::string> asPtx(std::string bytes, const std::string &name) {
  if (machineOf(bytes) == llvm::ELF::EM_AMDGPU)
    return badInput(name, "this is a code object for AMD, not PTX; give it with --hsaco");
  std::string text = withPlainSpaces(TILECHECK_GET(decodeText(std::move(bytes), name)));
  // Its lines could be restored, but a verdict could not cite them.
  if (StringRef(text).contains("\\n.target"))
    return badInput(name, "this is PTX as a quoted string; save what `print` gives for it");
  return withoutMarkdown(withoutColours(text));
}

Status checkCodeObject(StringRef bytes, const std::string &name) {
  std::optional<uint16_t> machine = machineOf(bytes);
  if (machine == llvm::ELF::EM_AMDGPU)
    return {};
  if (machine == llvm::ELF::EM_CUDA)
    return badInput(name, "this is a cubin, which is not emulated; give its PTX with --ptx");
  if (!machine && bytes.contains(".target sm_"))
    return badInput(name, "this is PTX, not a code object for AMD; give it with --ptx");
  return badInput(name, "this is not a code object for AMD; give the binary kernel.hsaco from "
                        "`tilecheck compile` or from Triton's cache");
}

/// LLVM's disassembler crashes on some words that no assembler makes.
Result<emulator::SharedProgram> decodeWarily(const CompiledKernel &kernel,
                                             const std::string &name) {
  Result<emulator::SharedProgram> program =
      badInput(name, "this code object is damaged: LLVM's disassembler cannot read its code");
  if (!kernel.target.isCuda())
    llvm::CrashRecoveryContext::Enable();
  llvm::CrashRecoveryContext().RunSafely([&] { program = decode(kernel, name).program; });
  llvm::CrashRecoveryContext::Disable();
  return program;
}

/// How much a block needs is not stated, so it gets plenty. A parameter that PTX names only where
/// it is declared needs none.
uint32_t scratchBytesOf(const CompiledKernel &kernel, size_t parameter, const Grid &grid) {
  constexpr uint64_t total = 16 << 20, least = 2 << 10, most = 1 << 20;
  if (StringRef(kernel.ptx).count(concat(kernel.name, "_param_", parameter)) == 1)
    return 0;
  uint64_t blocks = std::max<uint64_t>(uint64_t{grid[0]} * grid[1] * grid[2], 1);
  return std::clamp(total / blocks, least, most);
}

/// Splits the code's parameters into the kernel's own and the pointers that Triton adds, of which
/// the number depends on its release.
Status fitParameters(CompiledKernel &kernel, const std::vector<uint32_t> &sizes,
                     const Subject &subject, const std::string &name) {
  constexpr size_t mostHidden = 2;
  const Signature &signature = subject.plan.signature;
  std::vector<DeviceAddress> bases(subject.launch.buffers.size());
  // Only the sizes matter here, so the descriptors are made ones that cannot be refused.
  Launch launch{.arguments = subject.launch.arguments};
  for (auto [index, parameter] : llvm::enumerate(signature.parameters))
    if (size_t last = index + 2 * parameter.rank();
        parameter.kind == Parameter::Kind::Descriptor && last < launch.arguments.size()) {
      launch.arguments[index].padsWithNaN = false;
      launch.arguments[last].bits = 1;
    }
  auto encode = [](const TensorMapLayout &, const DescribedTensor &) { return ParameterValue(); };

  kernel.parameterBytes = sizes;
  while (!packParameters(kernel, signature, launch, bases, encode)) {
    if (kernel.scratchBytes.size() == mostHidden || kernel.parameterBytes.empty() ||
        kernel.parameterBytes.back() != sizeof(DeviceAddress)) {
      std::vector<std::string> has, wanted;
      llvm::transform(sizes, std::back_inserter(has), [](uint32_t size) { return concat(size); });
      llvm::transform(signature.parameters, std::back_inserter(wanted),
                      [](const Parameter &parameter) { return describe(parameter); });
      const char *given = codeNamesOf(kernel.target.backend).given;
      return Failure{Failure::Kind::Error,
                     concat("this ", given, " was not compiled from ", subject.source.kernelPath,
                            ": its parameters are not those of @", signature.name),
                     name,
                     concat("the ", given, " takes, in bytes: ", listOf(has),
                            "\nthe kernel takes: ", listOf(wanted),
                            "\nTriton adds up to two pointers to those\n")};
    }
    kernel.parameterBytes.pop_back();
    kernel.scratchBytes.insert(
        kernel.scratchBytes.begin(),
        scratchBytesOf(kernel, kernel.parameterBytes.size(), subject.launch.grid));
  }
  return {};
}

} // namespace

Result<CompiledKernel> readGivenCode(const CodeFile &file, const Subject &subject,
                                     Compiler &compiler) {
  std::string bytes = TILECHECK_GET(readFile(file.path, maxPtxBytes));
  const Case &source = subject.source;
  std::string name = displayName(file.path);
  CompiledKernel kernel{.name = subject.plan.signature.name,
                        .target = defaultTarget(file.backend),
                        .options = source.options};
  if (kernel.target.isCuda()) {
    kernel.ptx = TILECHECK_GET(asPtx(std::move(bytes), name));
  } else {
    TILECHECK_TRY(checkCodeObject(bytes, name));
    kernel.binary = std::move(bytes);
  }
  emulator::SharedProgram program = TILECHECK_GET(decodeWarily(kernel, name));
  const emulator::Interface &interface = program->interface;

  Result<Target> target = parseTarget(interface.target);
  if (!target)
    return badInput(name, "this PTX names no target; it needs a line such as `.target sm_90a`");
  kernel.target = *target;
  if (const std::string &asked = compiler.settings.target;
      !asked.empty() && asked != target->name())
    return badInput("--target", concat(name, " is for ", target->name(), ", not ", asked,
                                       "; leave --target out"));
  TILECHECK_TRY(checkEmulated(*target));
  if (auto blocks = source.options.find("num_ctas"); blocks != source.options.end())
    kernel.cluster[0] = blocks->second.getAsInteger().value_or(1);
  kernel.cluster = interface.cluster.value_or(kernel.cluster);
  kernel.threads =
      interface.threads
          ? interface.threads
          : subject.plan.threads.value_or(threadsPerProgram({source.options, target->name()}));
  kernel.options.insert_or_assign("num_warps",
                                  llvm::divideCeil(kernel.threads, target->info().warpSize));
  kernel.sharedBytes = target->info().sharedBytes();
  kernel.sharedBytes -= std::min(kernel.sharedBytes, program->staticSharedBytes);

  bool hasDescriptors = llvm::is_contained(
      llvm::map_range(subject.plan.signature.parameters, std::mem_fn(&Parameter::kind)),
      Parameter::Kind::Descriptor);
  if (hasDescriptors && llvm::is_contained(interface.parameterBytes, tensorMapBytes)) {
    Result<SharedKernel> fresh = compiler.buildOf(source, *target).binary();
    if (!fresh)
      return fresh.failure().within(
          concat(name, " takes tensor maps, whose layouts only a compile can tell: "));
    kernel.tensorMaps = (*fresh)->tensorMaps;
    kernel.compileSeconds = (*fresh)->compileSeconds;
  }
  TILECHECK_TRY(fitParameters(kernel, interface.parameterBytes, subject, name));
  return kernel;
}

} // namespace tilecheck
