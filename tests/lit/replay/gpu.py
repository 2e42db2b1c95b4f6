# Times and resources on the mock driver, where a binary says how slow it is.
# RUN: rm -rf %t && env PYTHONPATH=%S/../cli/Inputs:%S/Inputs %python %s %t %mock_cuda
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from harness import expect
from tritons import write_python

folder = Path(sys.argv[1])
os.environ["TILECHECK_CUDA_LIBRARY"] = sys.argv[2]


def triton(slowness):
    home = folder / f"triton{slowness}"
    ptxas = home / "ptxas"
    python = write_python(home, f"import os\nos.environ['TRITON_PTXAS_PATH'] = {str(ptxas)!r}\n")
    ptxas.write_text(f"""#!/bin/sh
case "$*" in *--version*) echo "release 12.8"; exit; esac
for last; do :; done
printf '\\010\\010\\010\\010\\377\\00{slowness}' > "$last"
""")
    ptxas.chmod(0o755)
    return "--python", python


# The mock's kernel `poke` writes a 7.
cases = folder / "cases"
cases.mkdir(parents=True)
for name, stored in [("right", 7), ("wrong", 8)]:
    kernel = folder / "poke.ttir"
    kernel.write_text(f"""tt.func public @poke(%p: !tt.ptr<i8>, %n: i64) {{
      %at = tt.addptr %p, %n : !tt.ptr<i8>, i64
      %value = arith.constant {stored} : i8
      tt.store %at, %value : !tt.ptr<i8>
      tt.return
    }}""")
    launch = ["--arg", "p=zeros(4)", "--arg", "n=1", "--grid", "1"]
    expect("agree", "", "run", kernel, *launch, "--save", cases / name)
finding = {"verdict": "mismatch", "against": "gpu", "signature": "wrong result"}
(cases / "wrong/finding.json").write_text(json.dumps(finding))

command = ["tilecheck", "replay", cases, *triton(1), *triton(3)]
done = subprocess.run([*command, "--csv"], capture_output=True, text=True, check=False)
right, wrong = csv.DictReader(done.stdout.splitlines())
figures = {"time_us_A": "250.00", "time_us_B": "750.00", "ratio_B": "3.000", "against": "gpu"}
figures |= {"registers_A": "32", "registers_B": "96", "spill_bytes_B": "24", "shared_bytes_B": "0"}
assert figures.items() <= right.items(), right
assert (wrong["status_B"], wrong["time_us_B"], wrong["ratio_B"]) == ("same", "", ""), wrong

done = subprocess.run(command, capture_output=True, text=True, check=False)
lines = [line.split() for line in done.stdout.splitlines()]
assert ["right", "B", "3.000", "750.00", "96", "24", "0"] in lines, done

# Neither the passes nor another GPU can clear what went wrong on this one.
expect("agree", "1 unknown", "replay", cases / "wrong", "--against", "passes")
(cases / "wrong/finding.json").write_text(json.dumps({**finding, "target": "cuda:100"}))
result = expect("error", "1 unknown", "replay", cases / "wrong")
assert "does not run code for cuda:100" in result["cases"][0]["results"][0]["message"], result
