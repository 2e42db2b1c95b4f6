#include "CallSite.h"

#include <algorithm>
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

// Python's lock guards both.
auto &libraryFolders = *new std::vector<std::string>;
auto &callSites = *new std::set<std::string>;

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
      site = callSites.insert(file + ":" + std::to_string(PyFrame_GetLineNumber(frame)))
                 .first->c_str();
    Py_DecRef(std::exchange(frame, *site ? nullptr : PyFrame_GetBack(frame)));
  }
  PyGILState_Release(lock);
  return site;
}

extern "C" void tilecheckAddLibraryFolder(const char *folder) {
  libraryFolders.emplace_back(folder);
}

} // namespace tilecheck::device
