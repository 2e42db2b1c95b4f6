#include "emulator/amdgcn/CodeObject.h"

#include "support/List.h"
#include "support/Text.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tilecheck::emulator::amdgcn {
namespace {

namespace elf = llvm::ELF;
using llvm::StringRef;
using llvm::msgpack::DocNode;
using File = llvm::object::ELF64LEFile;

constexpr uint64_t maxImageBytes = 64 << 20;
constexpr uint64_t maxArgumentBytes = 64 << 10;

Failure damage(std::string_view cause) {
  return badInput("", concat("this code object is damaged: ", printable(cause)));
}

template <typename T>
Result<T> checked(llvm::Expected<T> value) {
  if (!value)
    return damage(llvm::toString(value.takeError()));
  return std::move(*value);
}

/// Each gives nothing, or zero, for a node that lacks the key or is of another kind.
DocNode fieldOf(DocNode node, StringRef key) {
  if (node.isEmpty() || !node.isMap() || node.getMap().find(key) == node.getMap().end())
    return {};
  return node.getMap()[key];
}
std::string textOf(DocNode node, StringRef key) {
  DocNode field = fieldOf(node, key);
  return !field.isEmpty() && field.isString() ? field.getString().str() : "";
}
uint64_t numberOf(DocNode node, StringRef key) {
  DocNode field = fieldOf(node, key);
  return !field.isEmpty() && field.getKind() == llvm::msgpack::Type::UInt ? field.getUInt() : 0;
}
std::vector<DocNode> itemsOf(DocNode node, StringRef key) {
  DocNode field = fieldOf(node, key);
  if (field.isEmpty() || !field.isArray())
    return {};
  return {field.getArray().begin(), field.getArray().end()};
}

/// LLVM's document crashes on a key that is a map or an array.
bool hasOnlyTextKeys(StringRef blob) {
  using llvm::msgpack::Type;
  struct Open {
    bool isMap;
    uint64_t left;
  };
  llvm::msgpack::Reader reader(blob);
  for (std::vector<Open> open{{false, 1}}; !open.empty();) {
    if (open.back().left == 0) {
      open.pop_back();
      continue;
    }
    bool isKey = open.back().left-- % 2 == 0 && open.back().isMap;
    llvm::msgpack::Object next;
    if (!llvm::expectedToOptional(reader.read(next)).value_or(false) ||
        (isKey && next.Kind != Type::String))
      return false;
    if (next.Kind == Type::Map || next.Kind == Type::Array)
      open.push_back({next.Kind == Type::Map, next.Length * (next.Kind == Type::Map ? 2 : 1)});
  }
  return true;
}

class Reader {
public:
  Reader(const File &file, File::Elf_Shdr_Range sections) : file(file), sections(sections) {}

  Result<CodeObject> read(const std::string &kernel, uint64_t base) {
    TILECHECK_TRY(loadSegments());
    TILECHECK_TRY(relocate(base));
    llvm::msgpack::Document metadata;
    if (StringRef blob = TILECHECK_GET(findMetadata());
        !hasOnlyTextKeys(blob) || !metadata.readFromBlob(blob, /*Multi=*/false))
      return damage("its metadata cannot be read");
    std::string target = textOf(metadata.getRoot(), "amdhsa.target");
    object.arch = StringRef(target).split(':').first.rsplit('-').second;
    DocNode described = TILECHECK_GET(findKernel(metadata.getRoot(), kernel));
    TILECHECK_TRY(readSymbols(textOf(described, ".symbol")));
    TILECHECK_TRY(readParameters(described));
    TILECHECK_TRY(readOrigins());
    return std::move(object);
  }

private:
  Result<std::byte *> inImage(uint64_t offset, uint64_t size) {
    if (offset > object.image.size() || size > object.image.size() - offset)
      return damage("an address lies outside its segments");
    return object.image.data() + offset;
  }

  Status loadSegments() {
    for (const auto &segment : TILECHECK_GET(checked(file.program_headers()))) {
      if (segment.p_type != elf::PT_LOAD)
        continue;
      if (segment.p_vaddr > maxImageBytes || segment.p_memsz > maxImageBytes - segment.p_vaddr)
        return inconclusive("", "this code object is larger than the emulator's limit of 64 MiB");
      object.image.resize(std::max<size_t>(object.image.size(), segment.p_vaddr + segment.p_memsz));
      auto contents = TILECHECK_GET(checked(file.getSegmentContents(segment)));
      llvm::copy(std::as_bytes(std::span(contents)),
                 TILECHECK_GET(inImage(segment.p_vaddr, contents.size())));
      if ((segment.p_flags & elf::PF_X) != 0)
        object.code = {static_cast<uint32_t>(segment.p_vaddr),
                       static_cast<uint32_t>(contents.size())};
    }
    return {};
  }

  Status relocate(uint64_t base) {
    for (const auto &section : sections) {
      if (section.sh_type != elf::SHT_RELA)
        continue;
      const auto *table = TILECHECK_GET(checked(file.getSection(section.sh_link)));
      for (const auto &each : TILECHECK_GET(checked(file.relas(section)))) {
        uint32_t type = each.getType(false);
        const auto *symbol = TILECHECK_GET(checked(file.getRelocationSymbol(each, table)));
        if ((type != elf::R_AMDGPU_ABS64 && type != elf::R_AMDGPU_RELATIVE64) ||
            (symbol && symbol->isUndefined()))
          return inconclusive("", "this code object needs symbols from elsewhere");
        uint64_t address = base + (symbol ? +symbol->st_value : 0) + each.r_addend;
        std::memcpy(TILECHECK_GET(inImage(each.r_offset, sizeof address)), &address,
                    sizeof address);
      }
    }
    return {};
  }

  Result<StringRef> findMetadata() {
    StringRef found;
    for (const auto &section : sections) {
      if (section.sh_type != elf::SHT_NOTE)
        continue;
      llvm::Error error = llvm::Error::success();
      for (const auto &note : file.notes(section, error))
        if (note.getType() == elf::NT_AMDGPU_METADATA)
          found = note.getDescAsStringRef(4);
      if (error)
        return damage(llvm::toString(std::move(error)));
    }
    return found;
  }

  Result<DocNode> findKernel(DocNode root, const std::string &wanted) {
    std::vector<DocNode> kernels = itemsOf(root, "amdhsa.kernels");
    std::vector<std::string> names;
    for (DocNode kernel : kernels) {
      object.kernel = textOf(kernel, ".name");
      if (wanted.empty() ? kernels.size() == 1 : object.kernel == wanted)
        return kernel;
      names.push_back(object.kernel);
    }
    if (names.empty())
      return badInput("", "this code object has no kernel");
    return badInput("", concat(wanted.empty() ? "this code object has several kernels: "
                                              : concat("this code object has no kernel ",
                                                       printable(wanted), ", only "),
                               listOf(names)));
  }

  Status readSymbols(const std::string &descriptorName) {
    uint64_t endOfFunctions = 0;
    for (const auto &section : sections) {
      if (section.sh_type != elf::SHT_SYMTAB && section.sh_type != elf::SHT_DYNSYM)
        continue;
      StringRef names = TILECHECK_GET(checked(file.getStringTableForSymtab(section)));
      for (const auto &symbol : TILECHECK_GET(checked(file.symbols(&section)))) {
        StringRef name = TILECHECK_GET(checked(symbol.getName(names)));
        if (symbol.getType() == elf::STT_FUNC) {
          object.functions.emplace(symbol.st_value, name);
          endOfFunctions = std::max<uint64_t>(
              endOfFunctions,
              symbol.st_size == 0 ? maxImageBytes : symbol.st_value + symbol.st_size);
        } else if (name == descriptorName) {
          std::memcpy(&object.descriptor,
                      TILECHECK_GET(inImage(symbol.st_value, sizeof object.descriptor)),
                      sizeof object.descriptor);
          object.entry = symbol.st_value + object.descriptor.kernel_code_entry_byte_offset;
        }
      }
    }
    // The rest is padding. A stripped file does not name all functions.
    if (llvm::any_of(sections, [](const auto &each) { return each.sh_type == elf::SHT_SYMTAB; }))
      object.code.bytes =
          std::min<uint64_t>(object.code.bytes, endOfFunctions - object.code.offset);
    if (object.entry - object.code.offset >= object.code.bytes)
      return damage("its kernel has no descriptor, or no code");
    return {};
  }

  Status readParameters(DocNode kernel) {
    object.threads = std::min<uint64_t>(numberOf(kernel, ".max_flat_workgroup_size"), UINT32_MAX);
    uint64_t size = object.descriptor.kernarg_size;
    if (size > maxArgumentBytes)
      return damage("its arguments take more than 64 KiB");
    for (DocNode parameter : itemsOf(kernel, ".args")) {
      uint64_t offset = numberOf(parameter, ".offset"), bytes = numberOf(parameter, ".size");
      if (offset > size || bytes > size - offset)
        return damage("an argument lies outside the kernel's arguments");
      CodeObject::Range range{static_cast<uint32_t>(offset), static_cast<uint32_t>(bytes)};
      if (std::string kind = textOf(parameter, ".value_kind"); kind.starts_with("hidden_"))
        object.hiddenParameters.emplace(kind, range);
      else
        object.parameters.push_back(range);
    }
    return {};
  }

  /// The code runs without them, so a table that cannot be read is passed over.
  Status readOrigins() {
    llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> debug;
    for (const auto &section : sections)
      if (StringRef name = TILECHECK_GET(checked(file.getSectionName(section)));
          name.consume_front(".") && name.starts_with("debug_"))
        debug[name] = llvm::MemoryBuffer::getMemBuffer(
            llvm::toStringRef(TILECHECK_GET(checked(file.getSectionContents(section)))), "", false);
    auto context = llvm::DWARFContext::create(debug, sizeof(uint64_t), /*isLittleEndian=*/true,
                                              llvm::consumeError, llvm::consumeError);
    for (const auto &unit : context->compile_units()) {
      const auto *table = context->getLineTableForUnit(unit.get());
      if (!table)
        continue;
      std::map<uint16_t, std::string> files;
      for (const auto &row : table->Rows) {
        std::string &name = files[row.File];
        if (name.empty())
          table->getFileNameByIndex(
              row.File, "", llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, name);
        object.origins[row.Address.Address] =
            row.Line == 0 || row.EndSequence ? "" : concat(name, ":", row.Line, ":", row.Column);
      }
    }
    return {};
  }

  const File &file;
  File::Elf_Shdr_Range sections;
  CodeObject object;
};

Result<CodeObject> read(std::string_view bytes, const std::string &kernel, uint64_t base) {
  if (!bytes.starts_with(elf::ElfMagic))
    return badInput("", "this is not a code object (an hsaco)");
  // LLVM reads the headers in place, so they must be aligned.
  auto aligned = llvm::MemoryBuffer::getMemBufferCopy(bytes);
  File file = TILECHECK_GET(checked(File::create(aligned->getBuffer())));
  if (file.getHeader().e_machine != elf::EM_AMDGPU)
    return badInput("", "this ELF file is not for an AMD GPU");
  if (file.getHeader().e_type != elf::ET_DYN)
    return badInput("", "this code object is not linked; link it with `ld.lld -shared`");
  return Reader(file, TILECHECK_GET(checked(file.sections()))).read(kernel, base);
}

} // namespace

Result<CodeObject> readCodeObject(std::string_view bytes, const std::string &path,
                                  const std::string &kernel, uint64_t base) {
  Result<CodeObject> object = read(bytes, kernel, base);
  if (object)
    return object;
  Failure failure = object.failure();
  failure.place = path;
  return failure;
}

} // namespace tilecheck::emulator::amdgcn
