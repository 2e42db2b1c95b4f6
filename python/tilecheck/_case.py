"""Writes launches as cases. It does without the compiled module, which a GPU's host may lack."""

from __future__ import annotations

import functools
import hashlib
import itertools
import json
import math
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import _session
from ._arrays import width_of
from ._errors import Error
from ._launch import Address, Argument, Launch


@dataclass(frozen=True)
class Source:
    """A kernel as a case holds it."""

    name: str
    text: str
    target: str
    options: Mapping[str, object]
    #: `glir` for the IR of Gluon's frontend. Empty where the layouts tell.
    first_stage: str = ""

    @functools.cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(repr(self).encode()).digest()


def write_tensors(path: Path, tensors: Sequence[tuple[str, str, bytes]]) -> None:
    header, at = {}, 0
    for name, dtype, contents in tensors:
        dtype = "U8" if len(contents) % width_of(dtype) else dtype
        shape, end = [len(contents) // width_of(dtype)], at + len(contents)
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [at, end]}
        at = end
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.writelines([len(text).to_bytes(8, "little"), text, *(t[2] for t in tensors)])


def entry_of(argument: Argument, names: Sequence[str]) -> object:
    if isinstance(argument, Address):
        padding = {"padding": "nan"} if argument.pads_with_nan else {}
        entry = {"buffer": names[argument.buffer], "offset": argument.offset, **padding}
        if argument.im2col:
            entry["im2col"] = argument.im2col._asdict()
        if argument.view:
            entry["sizes"], entry["strides"], cut = argument.view
            entry |= {} if cut == "part" else {"cut": cut}
        return entry
    if isinstance(argument, float) and not math.isfinite(argument):
        return {"value": str(argument)}
    return None if argument is None else {"value": argument}


def fill_folder(
    folder: Path,
    source: Source,
    launch: Launch,
    inputs: Sequence[bytes],
    recording: tuple[Mapping[str, str], Sequence[bytes]] | None,
) -> None:
    names: list[str] = []
    for buffer in launch.buffers:
        names.append(f"{buffer.name}_{len(names)}" if buffer.name in names else buffer.name)
    dtypes = [buffer.dtype for buffer in launch.buffers]
    has_layouts = any(mark in source.text for mark in ("#ttg.", "#triton_gpu.", "#gluon."))
    kernel = "kernel.ttgir" if has_layouts else "kernel.ttir"
    case = {
        "format": 1,
        "kernel": kernel,
        "entry": source.name,
        "grid": launch.grid,
        "args": [entry_of(argument, names) for argument in launch.arguments],
        "target": source.target,
        "options": source.options,
    }
    if source.first_stage:
        case["first_stage"] = source.first_stage
    if scratch := launch.workspaces(_session.settings.scratch or ()):
        case["scratch_buffers"] = scratch
    (folder / kernel).write_text(source.text, encoding="utf-8")
    write_tensors(folder / "inputs.safetensors", list(zip(names, dtypes, inputs, strict=True)))
    written: list[tuple[str, str, bytes]] = []
    for name, bits in zip(names, launch.copy_written_bits(), strict=True):
        if bits:
            site = f"{name}:allocated_at", "U8", bits.name.encode()
            written += [(name, "U8", bits.read()), site]
    if written:
        write_tensors(folder / "written.safetensors", written)
    if recording:
        case["recorded"], outputs = recording
        tensors = zip(names, dtypes, outputs, strict=True)
        changed = [tensor for tensor, old in zip(tensors, inputs, strict=True) if tensor[2] != old]
        write_tensors(folder / "outputs.safetensors", changed)
    members = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in case.items())
    (folder / "case.json").write_text(f"{{\n{members}\n}}\n", encoding="utf-8")


def save_case(
    parent: str | os.PathLike[str],
    source: Source,
    launch: Launch,
    inputs: Sequence[bytes],
    recording: tuple[Mapping[str, str], Sequence[bytes]] | None = None,
) -> Path:
    """Makes a new folder in `parent`, which appears only when it is complete.

    `inputs` has the contents of each buffer. `recording` has their origin and contents afterwards.
    """
    stem = re.sub(r"[^\w.-]", "_", source.name)[:100]
    draft = None
    try:
        os.makedirs(parent, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".", dir=parent))
        (draft / "case").mkdir()
        fill_folder(draft / "case", source, launch, inputs, recording)
        taken = set(os.listdir(parent))
        for number in itertools.count():
            folder = Path(parent, f"{stem}-{number:04}")
            try:
                if folder.name not in taken:
                    return (draft / "case").rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another process has been quicker.
                    raise
        raise AssertionError("the numbers do not end")
    except OSError as problem:
        raise Error(f"{os.fspath(parent)}: cannot save a case: {problem.strerror}") from None
    finally:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)
