#include "compiler/gpu/HipSearch.h"

#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <cstdlib>
#include <glob.h>
#include <link.h>

namespace tilecheck {
namespace {

using llvm::StringRef;
using Paths = std::vector<std::string>;

constexpr const char *libraryName = "libamdhip64.so";

std::string searchedPython;

std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

/// A relative one is left out, so that no library is taken from the folder of a downloaded case.
Paths foldersIn(const char *name) {
  Paths folders;
  std::string list = variable(name);
  for (StringRef folder : llvm::split(list, ':'))
    if (folder.starts_with("/"))
      folders.push_back(folder.str());
  return folders;
}

/// Only `pattern` has wildcards.
Paths matchesOf(StringRef folder, StringRef pattern) {
  std::string whole;
  for (char each : folder)
    whole += concat(StringRef("*?[\\").contains(each) ? "\\" : "", std::string(1, each));
  glob_t found{};
  Paths paths;
  if (::glob(joinPath(whole, pattern.str()).c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

std::string realPathOf(const std::string &path) {
  llvm::SmallString<128> real;
  return llvm::sys::fs::real_path(path, real) ? path : real.str().str();
}

/// The folder above the `bin` that holds a program.
std::string prefixOf(StringRef program) {
  return joinPath(llvm::sys::path::parent_path(program).str(), "..");
}

/// The Python's own path is not resolved, since that of a virtual environment is a link.
Paths packageFolders() {
  Paths folders = foldersIn("PYTHONPATH");
  llvm::ErrorOr<std::string> python =
      llvm::sys::findProgramByName(searchedPython.empty() ? "python3" : searchedPython);
  if (!python)
    return folders;
  std::string prefix = prefixOf(*python);
  Paths prefixes{prefix};
  if (!exists(joinPath(prefix, "pyvenv.cfg")))
    prefixes = {variable("HOME") + "/.local", joinPath(prefix, "local"), prefix};
  for (const std::string &each : prefixes)
    llvm::append_range(folders, matchesOf(each, "lib/python3*/*-packages"));
  return folders;
}

/// As under a script that has imported PyTorch.
Paths alreadyLoaded() {
  Paths paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *found) {
        if (llvm::sys::path::filename(library->dlpi_name).starts_with(libraryName))
          static_cast<Paths *>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

} // namespace

void searchHipIn(const std::string &python) { searchedPython = python; }

std::vector<std::string> hipCandidates() {
  if (std::string named = variable("TRITON_LIBHIP_PATH"); !named.empty())
    return {named};
  Paths paths = alreadyLoaded(), packages = packageFolders();
  auto addFrom = [&](const Paths &folders, const std::string &pattern) {
    for (const std::string &folder : folders)
      llvm::append_range(paths, matchesOf(folder, pattern));
  };
  addFrom(packages, concat("_rocm_sdk_core*/lib/", libraryName, "*"));
  addFrom(packages, joinPath("triton/backends/amd/lib", libraryName));
  addFrom(packages, joinPath("torch/lib", libraryName));
  addFrom(foldersIn("LD_LIBRARY_PATH"), libraryName);
  Paths roots = foldersIn("HIP_PATH");
  if (llvm::ErrorOr<std::string> tool = llvm::sys::findProgramByName("hipconfig"))
    roots.push_back(prefixOf(realPathOf(*tool)));
  llvm::append_range(roots, foldersIn("ROCM_PATH"));
  addFrom(roots, joinPath("lib", libraryName));
  // To load a HIP 5 would bring in its old libraries, which a later candidate might then be given.
  // So where its name tells, it comes last.
  Paths usual{concat(libraryName, ".7"), concat(libraryName, ".6"),
              joinPath("/opt/rocm/lib", libraryName), libraryName};
  llvm::append_range(paths, usual);
  std::ranges::stable_partition(paths, [](const std::string &path) {
    return !StringRef(realPathOf(path)).contains(concat(libraryName, ".5"));
  });
  return paths;
}

} // namespace tilecheck
