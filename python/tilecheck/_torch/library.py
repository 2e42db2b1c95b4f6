"""Compiles the C++ in `device/` on first use, since its tables of virtual functions differ between
builds of PyTorch."""

from __future__ import annotations

import ctypes
import fcntl
import functools
import hashlib
import os
import platform
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

import torch

from .._errors import Error

SOURCES = Path(__file__).with_name("device")
TORCH = Path(torch.__file__).parent


def compile_to(path: Path, sources: Sequence[Path], flags: Sequence[str]) -> None:
    """The sources become one unit, so that PyTorch's headers are read once."""
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    draft = path.with_suffix(".draft")
    includes = [word for source in sources for word in ("-include", str(source))]
    words = [*compiler, "-std=c++20", "-O2", "-shared", "-fPIC", *includes, "-xc++", os.devnull]
    need = "tilecheck compiles its CUDA device for PyTorch on first use, which needs a C++20 "
    need += "compiler, such as g++ 11 or later, as `c++` or in $CXX"
    try:
        done = subprocess.run(
            [*words, *flags, "-o", draft], capture_output=True, text=True, errors="replace"
        )
    except OSError as problem:
        raise Error(f"{need}; cannot run {compiler[0]}: {problem.strerror}") from None
    if done.returncode:
        said = "\n".join(done.stderr.splitlines()[:30])
        raise Error(f"{need}; with PyTorch {torch.__version__}, {compiler[0]} failed:\n{said}")
    draft.rename(path)


def load(name: str, sources: Sequence[Path], flags: Sequence[str]) -> ctypes.CDLL:
    build = torch.__version__, torch.version.git_version, platform.machine(), platform.libc_ver()
    digest = hashlib.sha256(repr((build, (TORCH / "lib/libtorch_cpu.so").stat().st_size)).encode())
    for file in (Path(__file__), *sorted(SOURCES.iterdir())):
        digest.update(file.read_bytes())
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tilecheck")
    path = folder / f"{name}-{digest.hexdigest()[:24]}.so"
    try:
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            # The workers of a test run all start at once.
            with path.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not path.exists():
                    compile_to(path, sources, flags)
        return ctypes.CDLL(str(path))
    except OSError as problem:
        raise Error(
            f"cannot keep or load tilecheck's CUDA device in {folder}: {problem}\n"
            "  delete that folder, or name another parent for it in $XDG_CACHE_HOME"
        ) from None


def torch_flags() -> list[str]:
    # conda's headers lie beside the folder of the libraries that the package links to.
    headers = (TORCH / "lib/libc10.so").resolve().parents[1] / "include"
    return [
        f"-idirafter{headers}",
        "-DAT_PER_OPERATOR_HEADERS",
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        *(["-DUSE_ROCM"] if torch.version.hip else []),
        *(f"-L{TORCH / 'lib'}", "-lc10", "-ltorch_cpu"),
    ]


@functools.cache
def device_library() -> ctypes.CDLL:
    sources = sorted(set(SOURCES.glob("*.cpp")) - {SOURCES / "Nvml.cpp"})
    library = load("device", sources, torch_flags())
    library.tilecheckAllocator.restype = ctypes.c_void_p
    library.tilecheckAllocated.restype = library.tilecheckPeak.restype = ctypes.c_int64
    library.tilecheckAllocationFrom.restype = ctypes.c_bool
    library.tilecheckWrittenBits.argtypes = ctypes.c_void_p, ctypes.c_uint64
    library.tilecheckWrittenBits.restype = ctypes.c_void_p
    library.tilecheckAllocationSite.restype = ctypes.c_char_p
    for folder in (TORCH, SOURCES.parents[1]):
        library.tilecheckAddLibraryFolder(os.fsencode(f"{folder}{os.sep}"))
    return library


def nvml_library() -> ctypes.CDLL:
    """Once it is loaded, the dynamic linker gives it to whoever asks for NVIDIA's."""
    return load("nvml", [SOURCES / "Nvml.cpp"], ["-Wl,-soname,libnvidia-ml.so.1"])
