# `diff` with no GPU: the default, `--against emulator`, `--ptx` and `--compiled`.
# RUN: %python %s %t
import re
from pathlib import Path

from fixtures import (
    AMD_GPU,
    ARGMIN,
    DIVIDE,
    DOUBLE,
    MISALIGNING,
    NO_TRITON,
    RECORDED,
    RING,
    UNFENCED,
    WRONG_PASS,
    broken_ptxas,
    copy,
    poke,
    prepare,
    triton,
    write,
)
from golden import golden


def compiling(check):
    triton("misaligning", MISALIGNING)
    for name, words, env in [
        ("agree", f"{DOUBLE} -o out", None),
        ("below-ttgir", RING, None),
        ("wrong-pass", WRONG_PASS, None),
        ("fault", f"{DOUBLE} --python misaligning/python", None),
        ("crash", DIVIDE, None),
        ("crash-unrunnable", f"{DIVIDE} --arg p=zeros(0)", None),
        ("crash-in-ptxas", DOUBLE, broken_ptxas()),
        ("undefined", f"{DOUBLE} --arg n=7", None),
        ("amd", f"{DOUBLE} --target hip:gfx942", None),
        ("not-emulated", f"{DOUBLE} --target hip:gfx90a", None),
        ("instruction-limit", f"{DOUBLE} --max-instructions 10", None),
        ("no-triton", DOUBLE, NO_TRITON),
    ]:
        check(f"default-{name}", f"diff {words}", env)
        check(f"emulator-{name}", f"diff {words} --against emulator", env)
    check("default-made-up", "diff docs/double.ttir")
    check("default-target-over-recording", f"diff {RECORDED} --target cuda:80")
    check("default-grid-over-recording", f"diff {RECORDED} --grid 1")
    check("default-blackwell", f"diff {DOUBLE} --target cuda:100")
    check("default-all-undetermined", f"diff {ARGMIN} --arg x=full(128,1) --arg out=full(1,-1)")
    check("emulator-clusters", f"diff {DOUBLE} --against emulator --option num_ctas=2")
    check("emulator-beside-amd-gpu", f"diff {DOUBLE} --against emulator", AMD_GPU)


def given(check):
    prepare(f"compile {RECORDED} -o compiled")
    ptx = Path("compiled/kernel.ptx").read_text()

    def emulate(name, text, flags="", case=RECORDED):
        write("given.ptx", text)
        check(f"ptx-{name}", f"diff {case} --ptx given.ptx {flags}", NO_TRITON)

    unknown = ptx.replace("ret;", "frobnicate.b32 %r1, %r1;")
    emulate("agree", ptx, "-o given")
    emulate("fenced", f"See:\n\n```ptx\n{ptx}```\n")
    emulate("wrong", re.sub(r"(shfl\.sync\.bfly\.b32\s+%r\d+, %r\d+), 16,", r"\1, 8,", ptx))
    emulate("race", re.sub(r"bar\.sync\s+0;", "", ptx), "-o given")
    emulate("endless", ptx.replace("ret;", "AGAIN: bra AGAIN;"), "--max-instructions 1e5")
    emulate("unknown-instruction", unknown)
    emulate("unemulated", ptx.replace("sm_90a", "sm_107a"))
    emulate("empty", "")
    emulate("quoted", repr(ptx))
    emulate("no-target", re.sub(r"\.target .*", "", ptx))
    emulate("other-target", ptx, "--target cuda:80")
    emulate("other-kernel", ptx, case=WRONG_PASS)
    emulate(
        "other-parameters", re.sub(r",\s*\.param [^,)]*(?=\))", r"\g<0>, .param .u64 more\n", ptx)
    )
    copy(RECORDED, "case")
    emulate("into-case", ptx, "-o case")
    emulate("into-compiled", ptx, "-o compiled")
    check("ptx-stdin", f"diff {RECORDED} --ptx -", stdin=unknown)
    check("ptx-missing", f"diff {RECORDED} --ptx absent.ptx")

    described = "corpus/language/host_descriptor_fp32_pad_zero"
    prepare(f"compile {described} -o described")
    maps = Path("described/kernel.ptx").read_text()
    emulate("tensor-maps-no-triton", maps, case=described)
    check("ptx-tensor-maps", f"diff {described} --ptx given.ptx")
    write("given.ptx", re.sub(r"(expect_tx\S+ _, \[[^\]]*\]), (\d+);", r"\1, \g<2>0;", maps))
    check("ptx-deadlock", f"diff {described} --ptx given.ptx")

    poke("unfenced", before=UNFENCED)
    prepare("compile unfenced --target cuda:90 -o poke")
    poked = Path("poke/kernel.ptx").read_text()
    emulate("kernel-at-fault", poked.replace(", 7;", ", 8;"), case="unfenced")

    compiled = f"diff {RECORDED} --compiled compiled"
    check("compiled", compiled, NO_TRITON)
    check("compiled-other-kernel", f"diff {WRONG_PASS} --compiled compiled")
    write("compiled/kernel.ptx", unknown)
    check("compiled-edited", f"{compiled} --against emulator")
    Path("compiled/kernel.ptx").unlink()
    check("compiled-no-ptx", f"{compiled} --against emulator")
    check("compiled-no-ptx-no-gpu", compiled)


@golden
def scenarios(check):
    compiling(check)
    given(check)
