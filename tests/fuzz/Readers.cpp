// A libFuzzer target for all that reads users' files. The first bytes of an input choose its
// reader.
#include "case/Case.h"
#include "case/TensorFile.h"
#include "interp/lower/Lower.h"
#include "ir/module/Print.h"
#include "ir/paste/Paste.h"

#include "llvm/Support/FileSystem.h"

#include <fstream>

namespace tilecheck {
namespace {

/// A case folder with one file to overwrite.
class Folder {
public:
  Folder() {
    if (llvm::sys::fs::createUniqueDirectory("tilecheck-fuzz", path))
      std::abort();
    put("kernel.ttir", "module {}");
    Buffer buffer{"x", Scalar::F32, false, {4}, std::vector<std::byte>(16)};
    if (!writeSafetensors(joinPath(name(), inputsFileName), std::array<const Buffer *, 1>{&buffer}))
      std::abort();
  }
  Folder(const Folder &) = delete;
  ~Folder() { std::ignore = llvm::sys::fs::remove_directories(path); }

  std::string name() const { return path.str().str(); }
  std::string put(const char *file, std::string_view bytes) const {
    std::ofstream(joinPath(name(), file), std::ios::binary) << bytes;
    return joinPath(name(), file);
  }

private:
  llvm::SmallString<128> path;
};

void readCase(const Folder &folder, std::string_view bytes) {
  folder.put(caseFileName, bytes);
  if (Result<Case> source = loadCase(folder.name()))
    std::ignore = bind(*source, {"k",
                                 {{Parameter::Kind::Pointer, Scalar::F32, "x"},
                                  {Parameter::Kind::Value, Scalar::I32, "n"},
                                  {Parameter::Kind::Value, Scalar::BF16, "s"}}});
}

void readIR(std::string_view bytes) {
  // The size stands in for a random choice, so that an input always takes the same path.
  const char *target = bytes.size() % 2 ? "cuda:90" : "hip:gfx942";
  Result<Paste> paste = readPaste(bytes, "k", target);
  if (!paste)
    return;
  for (const PastedKernel &kernel : paste->kernels) {
    std::ignore = splitPaste(kernel.text, "k");
    std::ignore = planKernel({.text = kernel.text, .path = "k", .target = target});
    Release release{3, static_cast<unsigned>(bytes.size() / 2 % (newestRelease.minor + 1))};
    std::ignore = printModule(kernel.text, "k", {release, bytes.size() % 3 == 0, target});
  }
}

} // namespace
} // namespace tilecheck

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace tilecheck;
  static const Folder folder;
  std::string_view bytes(reinterpret_cast<const char *>(data), size);
  constexpr size_t lengthBytes = 8;
  if (bytes.starts_with('\x93'))
    std::ignore = readNpy(folder.put("tensor.npy", bytes));
  else if (size > lengthBytes && bytes[lengthBytes - 1] == '\0')
    std::ignore = readSafetensors(folder.put("tensors.safetensors", bytes));
  else if (bytes.starts_with('{'))
    readCase(folder, bytes);
  else
    readIR(bytes);
  return 0;
}
