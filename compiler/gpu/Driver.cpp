#include "compiler/gpu/Driver.h"

#include "support/Text.h"

#include <cstdlib>
#include <dlfcn.h>

namespace tilecheck {

Library::Library(const char *variable, std::vector<const char *> names, std::string_view what) {
  const char *named = std::getenv(variable);
  if (named && *named)
    names = {named};
  std::string reason;
  for (const char *name : names) {
    path = name;
    handle = ::dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (handle)
      return;
    if (reason.empty())
      reason = ::dlerror();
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
