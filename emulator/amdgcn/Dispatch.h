// What the runtime and the hardware set up for a kernel, by LLVM's guide to the AMDGPU back end.
#pragma once

#include "emulator/amdgcn/Program.h"
#include "emulator/core/Device.h"
#include "support/Target.h"

namespace tilecheck::emulator::amdgcn {

/// Whether the emulator and the target can run what the kernel's descriptor asks for.
Status checkDescriptor(const CodeObject &object, const Target &target, const std::string &path);
/// From the kernel's descriptor: its registers, its memories and the places of its arguments.
void layOutDispatch(Program &program);
/// The address of the first instruction.
uint64_t entryAddressOf(const CodeObject &object);

/// Fills in the arguments that the runtime adds, and the dispatch packet.
void describeLaunch(const Program &program, Device &device);
/// Sets the registers that a wave of block number `block` starts with.
void startWave(const Program &program, const Device &device, uint32_t block, Wave &wave);

/// The buffer through which a kernel prints. The host's side of it is a memory that drops all
/// writes, so that each request is found answered.
namespace hostcall {
inline constexpr uint64_t address = window::tensor + window::size;
constexpr bool contains(uint64_t place) { return place - address < window::size; }
/// It starts with the addresses of the headers, the payloads and the doorbell. All else is zero.
constexpr uint32_t wordAt(uint64_t place) {
  constexpr uint64_t zeros = address + 4096;
  return place - address < 3 * sizeof zeros ? zeros >> (place % sizeof zeros * 8) : 0;
}
} // namespace hostcall

} // namespace tilecheck::emulator::amdgcn
