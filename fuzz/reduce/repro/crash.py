import faulthandler

from .common import CASE, run_stages

print("Expected:", CASE["signature"], flush=True)
if CASE["hang_seconds"]:
    faulthandler.dump_traceback_later(CASE["hang_seconds"], exit=True)
run_stages(CASE["last_stage"])
print("The kernel compiles.")
