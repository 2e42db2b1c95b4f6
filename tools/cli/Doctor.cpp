// `tilecheck doctor`.
#include "compiler/gpu/Gpu.h"
#include "compiler/triton/Worker.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Answer> perform(const DoctorOptions &options, Output &) {
  std::string python = findPython(options.python);
  Result<Worker> worker = Worker::start(python);
  Result<Device> device = findDevice();
  Answer answer{.message = !worker ? "with no Triton, these work: run, debug, print, gen, report, "
                                     "reduce --test, and diff on a recording, a dump log, a second "
                                     "file, --ptx, --hsaco or --compiled"
                           : device ? "every command works here, on the GPU too"
                                    : "every command works here, fuzz and reduce included; only "
                                      "--against gpu and --record need a GPU"};
  answer.detail = concat(
      "tilecheck: " TILECHECK_VERSION "\n", "Triton: ",
      worker ? concat(worker->tritonVersion(), ", in ", python) : worker.failure().summary(),
      "\nGPU: ",
      device ? concat(device->name, " (", device->target.name(), ")") : device.failure().summary(),
      "\nEmulator: built in, for cuda:80 to cuda:90, cuda:100, cuda:103, cuda:120, hip:gfx942 and "
      "hip:gfx950\n");
  answer.json = json::Object{{"version", TILECHECK_VERSION},
                             {"triton", worker ? jsonString(worker->tritonVersion()) : nullptr},
                             {"device", device ? jsonString(device->name) : nullptr},
                             {"target", device ? jsonString(device->target.name()) : nullptr}};
  return answer;
}

} // namespace tilecheck
