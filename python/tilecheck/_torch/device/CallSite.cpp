#include "CallSite.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// From Python's C API, whose headers need not be installed.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int Py_IsInitialized();
void Py_DecRef(void *);
void *PyGILState_GetThisThreadState();
int PyGILState_Ensure();
void PyGILState_Release(int);
void *PyThreadState_GetFrame(void *);
void *PyFrame_GetBack(void *);
void *PyFrame_GetCode(void *);
int PyFrame_GetLineNumber(void *);
void *PyObject_GetAttrString(void *, const char *);
void *PyUnicode_EncodeFSDefault(void *);
char *PyBytes_AsString(void *);
}
// NOLINTEND(readability-identifier-naming)

namespace tilecheck::device {
namespace {

auto &libraryFolders = *new std::vector<std::string>;

const char *kept(std::string site) {
  static std::mutex mutex;
  static auto &all = *new std::set<std::string>;
  std::scoped_lock lock(mutex);
  return all.insert(std::move(site)).first->c_str();
}

std::string fileOf(void *frame) {
  void *code = PyFrame_GetCode(frame);
  void *name = PyObject_GetAttrString(code, "co_filename");
  void *bytes = PyUnicode_EncodeFSDefault(name);
  std::string file = bytes ? PyBytes_AsString(bytes) : "";
  for (void *object : {bytes, name, code})
    Py_DecRef(object);
  return file;
}

} // namespace

const char *callSite() {
  void *thread = Py_IsInitialized() ? PyGILState_GetThisThreadState() : nullptr;
  if (!thread)
    return "";
  int lock = PyGILState_Ensure();
  const char *site = "";
  for (void *frame = PyThreadState_GetFrame(thread); frame;) {
    std::string file = fileOf(frame);
    if (std::ranges::none_of(libraryFolders,
                             [&](std::string_view folder) { return file.starts_with(folder); }))
      site = kept(file + ":" + std::to_string(PyFrame_GetLineNumber(frame)));
    Py_DecRef(std::exchange(frame, *site ? nullptr : PyFrame_GetBack(frame)));
  }
  PyGILState_Release(lock);
  return site;
}

const char *eitherSite(const char *first, const char *second) {
  constexpr size_t longest = 1000;
  if (!first || !second || first == second)
    return first ? first : second;
  std::string list = std::string(first) + " or ";
  bool isNew =
      list.size() < longest && list.find(std::string(second) + " or ") == std::string::npos;
  return isNew ? kept(list + second) : first;
}

extern "C" void tilecheckAddLibraryFolder(const char *folder) {
  libraryFolders.emplace_back(folder);
}

} // namespace tilecheck::device
