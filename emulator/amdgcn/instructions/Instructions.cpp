#include "emulator/amdgcn/instructions/Instructions.h"

namespace tilecheck::emulator::amdgcn {

Action decode(Syntax &syntax) {
  using Decoder = Action (*)(Syntax &);
  static constexpr std::array<std::pair<StringRef, Decoder>, 14> families{{
      {"v_", decodeVectorAlu},
      {"v_mfma", decodeMfma},
      {"v_", decodePackedConversion},
      {"v_", decodeExchange},
      {"s_", decodeScalarAlu},
      {"s_load", decodeScalarLoad},
      {"s_", decodeControl},
      {"ds_", decodeLds},
      {"ds_", decodeExchange},
      {"global_", decodeMemory},
      {"buffer_", decodeMemory},
      {"buffer_", decodeControl},
      {"flat_", decodeMemory},
      {"scratch_", decodeScratch},
  }};
  for (auto [prefix, decoder] : families)
    if (syntax.mnemonic().starts_with(prefix))
      if (Action action = decoder(syntax))
        return action;
  return {};
}

} // namespace tilecheck::emulator::amdgcn
