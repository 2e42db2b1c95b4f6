// `tilecheck doctor`.
#include "compiler/Gpu.h"
#include "compiler/Worker.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

namespace tilecheck {

Verdict doctorCommand(const Options &options) {
  std::string python = findPython(options.compiler.python);
  Result<Worker> worker = Worker::start(python);
  Result<Device> device = findDevice();
  Verdict verdict{.message =
                      concat("run, print and diff --against recorded",
                             worker ? ", compile, diff --against passes, diff --against emulator"
                                    : ", diff --ptx, diff --compiled",
                             device && worker ? ", diff --against gpu" : "", " can be used here")};
  verdict.detail = concat(
      "tilecheck: " TILECHECK_VERSION "\n", "Triton: ",
      worker ? concat(worker->tritonVersion(), ", in ", python) : worker.failure().summary(),
      "\nGPU: ",
      device ? concat(device->name, " (", device->target.name(), ")") : device.failure().summary(),
      "\nEmulator: built in, for cuda:80 to cuda:90\n");
  verdict.fields = json::Object{{"version", TILECHECK_VERSION},
                                {"triton", worker ? jsonString(worker->tritonVersion()) : nullptr},
                                {"device", device ? jsonString(device->name) : nullptr},
                                {"target", device ? jsonString(device->target.name()) : nullptr}};
  return verdict;
}

} // namespace tilecheck
