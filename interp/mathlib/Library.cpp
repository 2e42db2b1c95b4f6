// Finds the function behind the name of an op or a library symbol.
#include "interp/mathlib/Call.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

#include <map>
#include <mutex>

namespace tilecheck {
namespace {

/// Takes off the suffix with which the libraries tell a function's f32 form from its f64 form.
bool removeSuffix(Call &call) {
  const Scalar *type = llvm::find_if(call.operands, isFloat);
  if (type == call.operands.end())
    return true;
  if (call.vendor == Vendor::Amd)
    return call.name.consume_back(concat("_", nameOf(*type)));
  return *type == Scalar::F64 || (*type == Scalar::F32 && call.name.consume_back("f"));
}

LaneFunctionPtr find(Call call) {
  if (call.name.consume_front("__nv_")) {
    call.vendor = Vendor::Nvidia;
    // The commonest functions with a rounding mode have a faster form than their PTX.
    if (LaneFunctionPtr plain = call.name.ends_with("_rn") ? findRealFunction(call) : nullptr)
      return plain;
    if (LaneFunctionPtr intrinsic = findIntrinsic(call))
      return intrinsic;
    if (!removeSuffix(call))
      return nullptr;
  } else if (call.name.consume_front("__ocml_") || call.name.consume_front("__ockl_")) {
    call.vendor = Vendor::Amd;
    if (!removeSuffix(call))
      return nullptr;
  } else if (call.name.consume_front("__triton_hip_")) {
    call.vendor = Vendor::Amd;
    if (LaneFunctionPtr intrinsic = findIntrinsic(call))
      return intrinsic;
  } else if (!call.name.consume_front("math.") && !call.name.consume_front("tt.")) {
    return nullptr;
  }
  return isFloat(call.result) ? findRealFunction(call) : findDiscreteFunction(call);
}

} // namespace

Result<LaneFunctionPtr> findLibraryFunction(std::string_view name, std::span<const Scalar> operands,
                                            Scalar result) {
  // One object for each function lets plans be compared, whichever threads have made them.
  static std::map<std::tuple<std::string, std::vector<Scalar>, Scalar>, LaneFunctionPtr> made;
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (LaneFunctionPtr function =
          find({.name = name, .operands = {operands.data(), operands.size()}, .result = result}))
    return made
        .try_emplace({std::string(name), {operands.begin(), operands.end()}, result}, function)
        .first->second;
  std::string types;
  for (Scalar type : operands)
    types += concat(types.empty() ? "" : ", ", nameOf(type));
  return inconclusive("", concat("the function `", printable(name), "` of type (", types, ") -> ",
                                 nameOf(result), " is not supported"));
}

} // namespace tilecheck
