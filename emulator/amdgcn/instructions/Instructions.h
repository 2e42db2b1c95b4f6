// The decoders of the families of instructions. Each gives no action for a mnemonic that it lacks.
#pragma once

#include "emulator/amdgcn/Step.h"
#include "emulator/amdgcn/Syntax.h"

#include "llvm/ADT/StringMap.h"

namespace tilecheck::emulator::amdgcn {

struct Field;

Action decode(Syntax &syntax);

Action decodeScalarAlu(Syntax &syntax);
/// Branches, waits, barriers, fences and the MODE register.
Action decodeControl(Syntax &syntax);
Action decodeVectorAlu(Syntax &syntax);
/// Between floats of 16 bits or fewer that share a register and wider ones.
Action decodePackedConversion(Syntax &syntax);
/// Moves between lanes, but for DPP.
Action decodeExchange(Syntax &syntax);
Action decodeMfma(Syntax &syntax);

Action decodeScalarLoad(Syntax &syntax);
/// `global`, `buffer` and `flat`.
Action decodeMemory(Syntax &syntax);
Action decodeScratch(Syntax &syntax);
Action decodeLds(Syntax &syntax);

/// Such as `bf16` or `fp8`, which differs between the targets.
std::optional<Scalar> findFormat(StringRef name, const Program &program);
/// A selection of SDWA, such as `src0_sel:BYTE_1`.
Field takeField(Syntax &syntax, StringRef modifier);

/// What the bits of a load, a store or a fence say.
constexpr Scope scopeOf(bool sc0, bool sc1) {
  return !sc1 ? Scope::Block : sc0 ? Scope::System : Scope::Device;
}

/// The entry of a table for a name, or null.
template <typename Entry>
const Entry *lookUp(const llvm::StringMap<Entry> &table, StringRef name) {
  auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

} // namespace tilecheck::emulator::amdgcn
