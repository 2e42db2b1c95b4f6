# `reduce`, for each kind of failure.
# RUN: %python %s %t
from pathlib import Path

from fixtures import (
    DIVIDE,
    LATE_CRASH,
    MISALIGNING,
    NO_TRITON,
    WRONG_PASS,
    WRONG_PTX,
    WRONG_RECORDING,
    broken_ptxas,
    copy,
    edit,
    mock_gpu,
    poke,
    prepare,
    triton,
    write,
)
from golden import golden

WORD = """tt.func public @word(%p: !tt.ptr<i32>, %n: i32) {
  tt.store %p, %n : !tt.ptr<i32>
  tt.return
}
"""


@golden
def scenarios(check):
    def reduce(name, words, env=None):
        check(name, f"reduce {words} -o {name} -j 1", env)

    gpu = mock_gpu()
    triton("misaligning", MISALIGNING)
    poke("right")
    poke("wrong", stored=8)
    poke("fault", name="fault")
    write("word.ttir", WORD)

    reduce("wrong-pass", WRONG_PASS)
    reduce("wrong-pass-by-emulator", "wrong-pass --against emulator")
    reduce("crash", DIVIDE)
    reduce("crash-in-stage", f"{LATE_CRASH} --against passes")
    reduce("crash-in-ptxas", "right", broken_ptxas())
    reduce("wrong-ptx", WRONG_PTX)
    reduce("fault-in-ptx", "word.ttir --python misaligning/python --against emulator")
    reduce("wrong-on-gpu", "wrong", gpu)
    reduce("fault-on-gpu", "fault --against gpu", gpu)
    reduce("wrong-recording", f"{WRONG_RECORDING} --against recorded", NO_TRITON)
    copy("wrong", "recorded")
    write("recorded/kernel.ttir", Path("right/kernel.ttir").read_text())
    prepare("diff recorded --record", gpu)
    edit("recorded/kernel.ttir", "recorded/kernel.ttir", "constant 7", "constant 8")
    reduce("recording-by-default", "recorded")
    reduce("test", "docs/double.ttir --test 'grep -q arith.addf'", NO_TRITON)
    reduce("test-case", f"{WRONG_PASS} --test 'grep -q scf.for {{}}' --for 3.0", NO_TRITON)

    reduce("does-not-fail", "right")
    reduce("does-not-fail-for-amd", "right --target hip:gfx942")
    reduce("not-emulated", "right --against emulator --target hip:gfx1100")
    reduce("no-gpu", "right --against gpu")
    reduce("no-recording", "right --against recorded")
    reduce("no-triton", "right", NO_TRITON)
    reduce("bad-against", "right --against docs/double.ttir")
    reduce("bad-argument", f"{WRONG_PASS} --arg nobody=1")
    reduce("test-refuses", "right --test false --for 3.6", NO_TRITON)
    reduce("test-takes-all", "right --test true", NO_TRITON)
    write("taken/notes.txt", "mine\n")
    reduce("taken", WRONG_PASS)
