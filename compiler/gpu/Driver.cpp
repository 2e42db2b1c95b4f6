#include "compiler/gpu/Driver.h"

#include "support/Text.h"

#include <cstdlib>
#include <dlfcn.h>

namespace tilecheck {

Status Library::open(const char *variable, std::span<const char *const> names,
                     std::string_view what) {
  const char *named = std::getenv(variable);
  if (named && *named)
    names = {&named, 1};
  std::string reason;
  for (const char *name : names) {
    path = name;
    handle = ::dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (handle)
      return {};
    if (reason.empty())
      reason = ::dlerror();
  }
  return badInput("", concat(what, " cannot be loaded (", printable(reason),
                             "); install it, or set ", variable, " to its path"));
}

void *Library::symbol(const char *name) const { return ::dlsym(handle, name); }

Status Library::checkComplete() const {
  if (!missing.empty())
    return badInput("", concat(printable(path), " has no ", missing, "; install a newer version"));
  return {};
}

} // namespace tilecheck
