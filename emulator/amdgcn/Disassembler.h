// LLVM's AMDGPU disassembler. Its opcodes and operands are private, so the text is what is used.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <span>
#include <string>
#include <string_view>

namespace tilecheck::emulator::amdgcn {

/// Calls `visit(offset, bytes, text)` for each instruction, until it gives false. A word that is
/// none has a text such as ".long 0x1234". LLVM must know `arch`.
void disassemble(std::span<const std::byte> code, const std::string &arch,
                 llvm::function_ref<bool(uint32_t, uint32_t, std::string_view)> visit);

} // namespace tilecheck::emulator::amdgcn
