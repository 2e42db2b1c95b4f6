"""Says where each failure of a GPU campaign arises, of those that no pass can be blamed for.

Run it on the campaign's GPU and Triton. It exits with 1 if a failure stays untraced.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

UNTRACED = "not traced"


def trace(tilecheck: Path, other_ptxas: Path | None, case: Path) -> str:
    """Changes one thing at a time, until the failure shows with no GPU or goes away."""

    def verdict(against: str, *flags: str, **environment: str) -> str:
        command = [str(tilecheck.resolve()), "diff", str(case), "--against", against, "--json"]
        ran = subprocess.run([*command, *flags], capture_output=True, env=os.environ | environment)
        return str(json.loads(ran.stdout)["verdict"])

    emulated = verdict("emulator")
    if emulated == "mismatch":
        return "the PTX is wrong in the emulator too"
    if verdict("gpu") not in ("mismatch", "crash"):
        return f"{UNTRACED}: it does not show again"
    if emulated == "agree":
        if verdict("gpu", DISABLE_PTXAS_OPT="1") == "agree":
            return "the PTX is right in the emulator, and on the GPU with ptxas -O0"
        paths = ("TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH")
        if other_ptxas and verdict("gpu", **dict.fromkeys(paths, str(other_ptxas))) == "agree":
            return "the PTX is right in the emulator, and on the GPU with the other ptxas"
    options = json.loads((case / "case.json").read_text()).get("options", {})
    if options.get("num_ctas", 1) > 1 and verdict("gpu", "--option", "num_ctas=1") == "agree":
        return "it is right on the GPU with num_ctas=1"
    return UNTRACED


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilecheck", type=Path)
    parser.add_argument("campaign", type=Path)
    parser.add_argument("--ptxas", type=Path, help="another release of ptxas, to try as well")
    flags = parser.parse_args()
    cases = sorted(flags.campaign.glob("unblamed/*"), key=lambda case: int(case.name))
    seeds = defaultdict(list)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        causes = pool.map(partial(trace, flags.tilecheck, flags.ptxas), cases)
        for case, cause in zip(cases, causes, strict=True):
            seeds[cause].append(case.name)
    for cause, names in sorted(seeds.items()):
        print(f"{len(names):4}  {cause}: {' '.join(names)}")
    return 1 if any(cause.startswith(UNTRACED) for cause in seeds) else 0


if __name__ == "__main__":
    sys.exit(main())
