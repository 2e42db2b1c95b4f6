# Usage errors, help and `doctor`.
# RUN: %python %s %t
from fixtures import AMD_GPU, NO_TRITON, mock_gpu, triton
from golden import golden
from tritons import NO_IMPORT

COMMANDS = ["run", "debug", "diff", "compile", "reduce", "print", "gen", "fuzz", "report", "replay"]


@golden
def scenarios(check):
    check("no-command", "")
    check("unknown-command", "frobnicate")
    check("version", "--version", has_json=False)
    check("help", "--help", has_json=False)
    for command in [*COMMANDS, "doctor"]:
        check(f"{command}-help", f"{command} --help", has_json=False)
    for command in COMMANDS:
        check(f"{command}-alone", command)
    for name, words in {
        "unknown-flag": "run docs/double.ttir --frobnicate",
        "empty-value": "run docs/double.ttir --target ''",
        "bad-number": "run docs/double.ttir -j 0",
        "bad-target": "run docs/double.ttir --target vulkan",
        "bad-grid": "run docs/double.ttir --grid x",
        "bad-argument": "run docs/double.ttir --arg nobody=1",
        "bad-warps": "run docs/double.ttir --option num_warps=3",
        "bad-fusion": "run docs/double.ttir --option enable_fp_fusion=2",
        "bad-entry": "run docs/double.ttir --entry absent",
        "output-to-dash": "run docs/double.ttir -o -",
        "program-needs-trace": "run docs/double.ttir --program 0",
        "races-both-ways": "run docs/double.ttir --check-races --no-check-races",
        "missing-input": "run absent.ttir",
        "folder-of-cases": "diff corpus/var_mean",
        "bad-stage": "diff docs/double.ttir --first-stage ptx",
        "bad-against": "diff docs/double.ttir --against absent",
        "other-and-against": "diff docs/double.ttir docs/double.ttir --against passes",
        "signature-needs-bisect": "diff docs/double.ttir --signature x",
        "ptx-and-passes": "diff docs/double.ttir --ptx a --against passes",
        "ptx-and-record": "diff docs/double.ttir --ptx a --record",
        "ptx-and-compiled": "diff docs/double.ttir --ptx a --compiled b",
        "record-and-emulator": "diff docs/double.ttir --record --against emulator",
        "compiled-and-target": "diff docs/double.ttir --compiled a --target cuda:90",
        "compiled-and-passes": "diff docs/double.ttir --compiled a --against passes",
        "test-and-against": "reduce docs/double.ttir -o out --test true --against passes",
        "for-needs-test": "reduce docs/double.ttir -o out --for 3.6",
        "csv-and-json": "replay corpus --csv --json",
    }.items():
        check(name, words)

    gpu = mock_gpu()
    triton("broken", NO_IMPORT)
    check("doctor", "doctor")
    check("doctor-gpu", "doctor", gpu)
    check("doctor-amd-gpu", "doctor", AMD_GPU | NO_TRITON)
    check("doctor-driver-without-gpu", "doctor", gpu | NO_TRITON | {"MOCK_NO_GPU": "1"})
    check("doctor-no-python", "doctor --python /missing")
    check("doctor-no-triton", "doctor --python broken/python")
