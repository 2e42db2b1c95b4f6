"""`python -m tilecheck` and pytest's flags, as a user starts them."""

import pytest

FAULTY = """
    import os, sys
    os.environ["TRITON_INTERPRET"] = "1"
    import torch, triton, triton.language as tl

    @triton.jit
    def double(x):
        index = tl.arange(0, 4)
        tl.store(x + index, tl.load(x + index) * 2)
        tl.store(x + index + 1, 0)

    print("arguments", sys.argv[1:], __name__)
    double[(1,)](torch.tensor([11, 12, 13, 14], device="cuda"))
"""


def test_a_script_stops_at_the_faulty_line(python):
    done = python(FAULTY, "-m", "tilecheck", "script.py", "--strict", "a b")
    assert done.returncode == 3
    assert done.stdout == "arguments ['--strict', 'a b'] __main__\n"
    frames = [line for line in done.stderr.splitlines() if line.startswith("  File")]
    assert [frame.split("script.py")[1] for frame in frames] == [
        '", line 13, in <module>',
        '", line 10, in double',
    ]
    assert "tilecheck.UndefinedError" in done.stderr
    assert done.stderr.startswith("tilecheck: warning: --strict goes to script.py")


def test_at_exit_it_says_what_was_recorded(python, tmp_path):
    done = python(FAULTY, "-m", "tilecheck", "--record", "cases", "--cpu", "script.py")
    assert done.stderr.endswith(f"saved 1 case in {tmp_path / 'cases'}\n")
    done = python("", "-m", "tilecheck", "--record", "cases", "--against", "passes", "script.py")
    assert done.stderr.endswith("launched, so nothing was checked or recorded\n")
    assert python("", "-m", "tilecheck", "script.py").stderr == ""


def test_at_exit_it_says_what_agreement_covers(python):
    script = FAULTY.replace("tl.store(x + index + 1, 0)", "")
    done = python(script, "-m", "tilecheck", "--against", "emulator", "script.py")
    assert done.stderr.endswith("stages executed: ttir, ttgir, llir, ptx; not executed: ptxas\n")


def test_ir_is_for_the_command(python, tmp_path):
    (tmp_path / "k.ttir").write_text("module {}")
    done = python("", "-m", "tilecheck", "k.ttir")
    assert done.returncode == 2
    assert "`tilecheck run k.ttir`" in done.stderr


def test_a_module_keeps_its_exit_code(python):
    done = python("import sys; sys.exit(int(sys.argv[1]))", "-m", "tilecheck", "-m", "script", "7")
    assert done.returncode == 7


@pytest.mark.parametrize("words", [["script.py"], ["-m", "script"], ["."]])
def test_a_script_is_set_up_as_python_does(words, python, tmp_path):
    script = """
        import atexit, pickle, sys
        class Result: ...
        print(sys.argv, sys.path[0], __name__, __package__, __builtins__)
        atexit.register(lambda: print(pickle.dumps(Result())))
        raise ValueError("the script's own")
    """
    (tmp_path / "__main__.py").symlink_to("script.py")
    plain, done = python(script, *words, "a"), python(script, "-m", "tilecheck", *words, "a")
    assert (done.returncode, done.stdout) == (1, plain.stdout.replace("/. ", " "))
    assert done.stderr.count("  File") == 1
    assert done.stderr.endswith("ValueError: the script's own\n")


@pytest.mark.parametrize(("target", "kibibytes"), [("cuda:100", 227), ("hip:gfx950", 160)])
def test_shared_memory_of_the_target(python, target, kibibytes):
    script = """
        import triton
        print(triton.runtime.driver.active.utils.get_device_properties(0)["max_shared_mem"])
    """
    done = python(script, "-m", "tilecheck", "--target", target, "script.py")
    assert done.stdout == f"{kibibytes * 1024}\n", done.stderr


def test_another_target(python):
    script = """
        import torch, triton, triton.language as tl
        from triton.language.extra import libdevice

        @triton.jit
        def tanh(x):
            tl.store(x, libdevice.tanh(tl.load(x)))

        x = torch.ones(1, device="cuda")
        assert "__ocml_tanh" in tanh[(1,)](x).asm["source"]
        print(triton.runtime.driver.active.get_current_target().warp_size, round(x.item(), 4))
    """
    done = python(script, "-m", "tilecheck", "--target", "hip:gfx942", "script.py")
    assert done.stdout == "64 0.7616\n", done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name a script"),
        (["missing.py"], "no script"),
        (["diff", "k.ttir", "--against", "passes"], "`tilecheck diff k.ttir --against passes`"),
        (["--record", "script.py"], "--record took 'script.py' as its DIR"),
        (["-m", "missing"], "no module"),
        (["-m", "json.missing"], "no module"),
        (["-m", "missing.inner"], "no module"),
        (["."], "no module '__main__'"),
        (["--target", "hip:gfx9", "script.py"], "like cuda:90"),
        (["--target", "h100", "script.py"], "like cuda:90"),
        (["--record-all", "script.py"], "--record DIR"),
        (["--record", "script.py", "script.py"], "cannot record here"),
    ],
)
def test_bad_usage(python, words, cause):
    done = python("", "-m", "tilecheck", *words)
    assert done.returncode == 2
    assert cause in done.stderr


def test_pytest_is_left_alone_without_a_flag(python):
    script = """
        import triton
        def test_compile():
            assert triton.compile.__module__.startswith("triton.")
    """
    assert python(script, "-m", "pytest", "script.py").returncode == 0
    assert python(script, "-m", "pytest", "--tilecheck-strict", "script.py").returncode == 1
