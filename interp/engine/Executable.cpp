#include "interp/engine/Executable.h"

#include "interp/engine/Frame.h"

namespace tilecheck {

void Executable::intercept(Label label) {
  handlers[label] = [](Frame &frame, const Instruction &instruction) {
    return frame.machine.interceptor->handle(frame, instruction);
  };
}

Status runFastOrPlain(Frame &frame, const Instruction &instruction) {
  const Executable &executable = frame.machine.executable;
  Label label = executable.labelOf(instruction);
  if (frame.machine.settings.usesFastPaths && executable.fastPaths[label](frame, instruction))
    return {};
  return executable.plainHandlers[label](frame, instruction);
}

} // namespace tilecheck
