"""Puts Python kernels through Triton's frontend, and runs tilecheck on the IR."""

import inspect
import subprocess
import sys
from pathlib import Path

from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import ASTSource, make_backend

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)


def frontend(kernel, types, **constants):
    """Writes the kernel's IR from before any pass. `types` are those of its other parameters."""
    target = GPUTarget("cuda", 90, 32)
    backend = make_backend(target)
    options = backend.parse_options({})
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    rest = iter(types.split())
    signature = {n: "constexpr" if n in constants else next(rest) for n in kernel.arg_names}
    hooks = backend.get_codegen_implementation(options), backend.get_module_map()
    module = ASTSource(kernel, signature, constants).make_ir(target, options, *hooks, context)
    path = folder / "_".join([kernel.__name__, *map(str, constants.values()), ".ttir"])
    path.write_text(str(module))
    return path


def line_of(kernel, text):
    """`file.py:12` for the first line of the kernel that holds `text`."""
    lines, first = inspect.getsourcelines(kernel.fn)
    number = next(n for n, line in enumerate(lines, first) if text in line)
    return f"{Path(inspect.getfile(kernel.fn)).name}:{number}"


def tilecheck(code, *words, commands=None, **arguments):
    """Both streams of a command that must exit with `code`."""
    given = [f"--arg={name}={value}" for name, value in arguments.items()]
    done = subprocess.run(
        ["tilecheck", *map(str, words), *given],
        input=commands,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == code, f"{done.args} gave {done.returncode}:\n{done.stdout}"
    return done.stdout


def holds(output, *parts):
    """Checks that `parts` appear in this order."""
    rest = output
    for part in parts:
        assert part in rest, f"{part!r} is missing or out of order in:\n{output}"
        rest = rest.partition(part)[2]


def faulty(path, *flags, **arguments):
    return tilecheck(3, "run", path, *flags, **arguments)


def warned(path, *flags, **arguments):
    """The kernel gets one warning, which --strict makes an error."""
    output = tilecheck(0, "run", path, *flags, **arguments)
    assert output.count("warning:") == 1, output
    holds(faulty(path, "--strict", *flags, **arguments), "without --strict this is a warning")
    return output


def clean(path, *flags, **arguments):
    return tilecheck(0, "run", path, "--strict", "--print", *flags, **arguments)
