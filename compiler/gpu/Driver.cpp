#include "compiler/gpu/Driver.h"

#include "support/Text.h"

#include <cstdlib>
#include <dlfcn.h>

namespace tilecheck {

Library::Library(const char *variable, std::vector<std::string> names, std::string_view what,
                 std::optional<Release> oldest) {
  if (const char *named = std::getenv(variable); named && *named) {
    names = {named};
    oldest.reset();
  }
  std::string reason;
  for (const std::string &name : names) {
    path = name;
    handle = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle && (!oldest || ::dlsym(handle, oldest->function)))
      return;
    if (handle) {
      reason = concat(name, " is older than ", oldest->name);
      ::dlclose(std::exchange(handle, nullptr));
    } else if (reason.empty()) {
      reason = ::dlerror();
    }
  }
  status = badInput("", concat(what, " cannot be loaded (", printable(reason),
                               "); install it, or set ", variable, " to its path"));
}

void *Library::symbol(const char *name, Need need) {
  if (!handle)
    return nullptr;
  void *found = ::dlsym(handle, name);
  if (!found && need == Need::Required)
    status = badInput("", concat(printable(path), " has no ", name, "; install a newer version"));
  return found;
}

} // namespace tilecheck
