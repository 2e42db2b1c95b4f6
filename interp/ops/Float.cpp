// Float arithmetic over tiles. interp/bounds has its ranges.
#include "interp/ops/Elementwise.h"
#include "interp/ops/Handler.h"
#include "interp/plan/Opcode.h"

namespace tilecheck {
namespace {

Status compute(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = in.result();
  in.compute(result);
  in.bound(result);
  frame.setResult(instruction, std::move(result));
  return {};
}

} // namespace

Handler floatHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::AddF:
  case Opcode::SubF:
  case Opcode::MulF:
  case Opcode::Fma:
  case Opcode::NegF:
  case Opcode::AbsF:
  case Opcode::DivF:
  case Opcode::PreciseDivF:
  case Opcode::RemF:
  case Opcode::MinNumF:
  case Opcode::MaxNumF:
  case Opcode::MinimumF:
  case Opcode::MaximumF:
  case Opcode::ClampF:
  case Opcode::ConvertF:
  case Opcode::CmpF: return compute;
  default: return nullptr;
  }
}

} // namespace tilecheck
