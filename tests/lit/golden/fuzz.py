# `fuzz` on generated and mutated programs, and `report` on its shards.
# RUN: %python %s %t
from pathlib import Path

from fixtures import DOUBLE, NO_TRITON, copy, mock_gpu, prepare, write
from golden import golden


@golden
def scenarios(check):
    def fuzz(name, words, env=None, folder=None):
        check(name, f"fuzz -j 1 -o {folder or name} {words}", env)

    Path("kernels").mkdir()
    Path("shards").mkdir()
    prepare(f"run {DOUBLE} --save kernels/double")
    mutants = "--seed 0 --mutate kernels"
    fuzz("default", "--seed 0 --count 1")
    fuzz("resumed", "--count 2 --time 1h", folder="default")
    fuzz("resumed-otherwise", "--count 3 --launches 3", folder="default")
    fuzz("emulator", f"{mutants} --count 2 --against emulator")
    fuzz("amd", "--seed 0 --count 1 --target hip:gfx942 --features loops --every-pass")
    fuzz("clusters", f"{mutants} --count 1 --target cuda:90 --option num_ctas=2")
    for index in range(2):
        words = f"{mutants} --count 3 --against passes --launches 1 --shard {index}/3"
        fuzz(f"shard-{index}", words, folder=f"shards/{index}")
    write("known", "wrong result*  # reported\n")
    fuzz("suppressed-on-gpu", f"{mutants} --count 1 --suppress known", mock_gpu((8, 8, 4, 8, 8)))

    fuzz("no-triton", "--seed 0 --count 1", NO_TRITON)
    fuzz("no-gpu", "--seed 0 --count 1 --against gpu")
    fuzz("not-emulated", "--seed 0 --count 1 --against emulator --target hip:gfx1100")
    fuzz("bad-against", "--seed 0 --count 1 --against recorded")
    fuzz("bad-option", "--seed 0 --count 1 --option frobnicate=1")
    fuzz("bad-time", "--seed 0 --time soon")
    fuzz("bad-shard", "--seed 0 --count 1 --shard 3/3")
    fuzz("no-suppressions", "--seed 0 --count 1 --suppress absent")
    fuzz("taken", "--seed 0 --count 1", folder="kernels")

    check("report", "report default")
    check("report-missing-shard", "report shards")
    check("report-twice", "report shards/0 shards/0 -o twice.html")
    check("report-mixed", "report default emulator -o mixed.html")
    check("report-over-record", "report default -o default/campaign.json")
    check("report-no-campaign", "report kernels")
    check("replay-no-findings", "replay default -j 1")
    copy("lit/fuzz/Inputs/format1", "stored")
    check("report-stored", "report stored")
    next(Path("stored/findings").glob("*/case.json")).write_text("{")
    check("report-damaged-finding", "report stored")
    write("stored/campaign.json", '{"format": 2}')
    check("report-newer", "report stored")
    check("report-newer-among-others", "report default stored")
