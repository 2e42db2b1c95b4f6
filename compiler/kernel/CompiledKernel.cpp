#include "compiler/kernel/CompiledKernel.h"

#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

namespace tilecheck {

bool fromJSON(const json::Value &value, TensorMapLayout &layout, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("data_type", layout.dataType) &&
         fields.map("element_bytes", layout.elementBytes) &&
         fields.map("swizzle", layout.swizzle) && fields.map("box", layout.box) &&
         fields.map("padded_fp4", layout.isPaddedFp4);
}

json::Value toJSON(const TensorMapLayout &layout) {
  return json::Object{{"data_type", layout.dataType},
                      {"element_bytes", layout.elementBytes},
                      {"swizzle", layout.swizzle},
                      {"box", layout.box},
                      {"padded_fp4", layout.isPaddedFp4}};
}

namespace {

constexpr int64_t folderFormat = 1;
constexpr uint64_t maxBinaryBytes = uint64_t{1} << 30;

/// The fields that are written as they are, for reading and writing alike.
template <typename Kernel, typename Visit>
bool visitFields(Kernel &kernel, Visit visit) {
  return visit("name", kernel.name) && visit("triton", kernel.triton) &&
         visit("threads", kernel.threads) && visit("shared_bytes", kernel.sharedBytes) &&
         visit("tensor_memory_columns", kernel.tensorMemoryColumns) &&
         visit("cooperative", kernel.isCooperative) &&
         visit("dependent_launch", kernel.isDependentLaunch) &&
         visit("parameter_bytes", kernel.parameterBytes) &&
         visit("scratch_bytes", kernel.scratchBytes) && visit("tensor_maps", kernel.tensorMaps);
}

} // namespace

CompileOptions statedOptions(CompileOptions given, const CompileOptions &all) {
  // What a case means if it is silent. Releases differ on fusion, so that is always stated.
  static const CompileOptions assumed{{"enable_fp_fusion", nullptr},
                                      {"enable_reflect_ftz", true},
                                      {"allow_flush_denorm", false},
                                      {"num_warps", 4},
                                      {"ptx_options", ""}};
  for (const auto &[name, value] : all) {
    bool isSwitch = llvm::none_of(name, llvm::isLower);
    if (auto usual = assumed.find(name);
        isSwitch || given.contains(name) || (usual != assumed.end() && usual->second != value))
      given.insert_or_assign(name, value);
  }
  return given;
}

std::string hashOf(std::string_view bytes) {
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(bytes)), /*LowerCase=*/true);
}

Result<CompiledKernel> readLaunchMetadata(const json::Object &fields, const std::string &place) {
  std::string key;
  auto read = [&](const char *name, auto &field) {
    key = name;
    json::Path::Root root;
    using json::fromJSON;
    return fields.get(key) && fromJSON(*fields.get(key), field, root);
  };
  CompiledKernel kernel;
  std::string target;
  std::vector<uint32_t> cluster;
  auto isSmall = [](uint32_t size) { return size >= 1 && size <= 16; };
  if (!visitFields(kernel, read) || !read("target", target) || !read("cluster", cluster) ||
      cluster.size() != kernel.cluster.size() || !llvm::all_of(cluster, isSmall))
    return badInput(concat(place, ": ", key), "this is missing or wrong; compile the kernel again");
  llvm::copy(cluster, kernel.cluster.begin());
  kernel.target = TILECHECK_GET(parseTarget(target, place + ": target"));
  if (const json::Object *options = fields.getObject("options"))
    for (const auto &[name, value] : *options)
      kernel.options.emplace(name.str(), value);
  return kernel;
}

Status saveCompiledKernel(const CompiledKernel &kernel, const std::string &path) {
  std::vector<JsonMember> members;
  auto write = [&](const char *name, const json::Value &value) {
    members.push_back({name, jsonText(value)});
    return true;
  };
  write("format", folderFormat);
  write("target", kernel.target.name());
  visitFields(kernel, write);
  write("cluster", json::Array(kernel.cluster));
  write("options", toJson(kernel.options));
  write("source_sha256", kernel.sourceHash);
  write("binary_sha256", hashOf(kernel.binary));

  OutputFolder folder(path);
  if (!kernel.ptx.empty()) {
    write("ptx_sha256", hashOf(kernel.ptx));
    TILECHECK_TRY(folder.add(ptxFileName, kernel.ptx));
  }
  TILECHECK_TRY(folder.add(codeNamesOf(kernel.target.backend).binaryFile, kernel.binary));
  TILECHECK_TRY(folder.add(compiledFileName, jsonText(members)));
  return folder.commit();
}

Result<CompiledKernel> loadCompiledKernel(const std::string &folder, std::string_view sourceText) {
  std::string path = joinPath(folder, compiledFileName);
  if (!exists(path))
    return badInput(folder, concat("this is not the folder of a compiled kernel: it has no ",
                                   compiledFileName));
  JsonDocument document = TILECHECK_GET(readJson(path));
  const json::Object &fields = document.object;
  if (fields.getInteger("format") != folderFormat)
    return badInput(path + ": format", concat("this tilecheck reads only format ", folderFormat,
                                              "; compile the kernel again with it"));
  CompiledKernel kernel = TILECHECK_GET(readLaunchMetadata(fields, path));
  kernel.sourceHash = hashOf(sourceText);
  if (fields.getString("source_sha256") != kernel.sourceHash)
    return badInput(folder, "this was compiled from other IR than the case's kernel; compile it "
                            "again");

  std::string binaryPath = joinPath(folder, codeNamesOf(kernel.target.backend).binaryFile);
  kernel.binary = TILECHECK_GET(readFile(binaryPath, maxBinaryBytes));
  if (fields.getString("binary_sha256") != hashOf(kernel.binary))
    return badInput(binaryPath, concat("the file is damaged: its hash is not the one in ",
                                       compiledFileName, "; copy the folder again"));
  // A GPU does not need the PTX.
  if (Result<std::string> ptx = readFile(joinPath(folder, ptxFileName), maxPtxBytes);
      ptx && fields.getString("ptx_sha256") == hashOf(*ptx))
    kernel.ptx = std::move(*ptx);
  return kernel;
}

} // namespace tilecheck
