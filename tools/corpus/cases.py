"""A launch of a Triton kernel, and the case folder that it becomes."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tensors import Tensor, safetensors
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import ASTSource, make_backend
from triton.language import constexpr
from triton.runtime import driver

TARGET = GPUTarget("cuda", 90, 32)


@dataclass(frozen=True)
class Descriptor:
    """A descriptor made on the host. It may describe less than the whole tensor."""

    tensor: Tensor
    block: tuple[int, ...]
    shape: tuple[int, ...] | None = None
    padding: str = "zero"


@dataclass(frozen=True)
class Scalar:
    """An argument of another type than i32."""

    type: str
    value: float


@dataclass(frozen=True)
class Case:
    name: str
    kernel: Any
    grid: tuple[int, ...]
    # One for each parameter of the Python function, constexprs included.
    arguments: list[Any]
    options: dict[str, Any] = field(default_factory=dict)


def constant(value: Any) -> Any:
    """The frontend wants the items of a constant tuple marked as constants too."""
    if not isinstance(value, tuple):
        return value
    return tuple(constant(item) if isinstance(item, tuple) else constexpr(item) for item in value)


@dataclass
class Binding:
    """A case's arguments as the frontend and case.json want them."""

    signature: dict[str, str] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)
    hints: dict[tuple[int], list[list[Any]]] = field(default_factory=dict)
    args: list[dict[str, Any]] = field(default_factory=list)
    buffers: dict[str, Tensor] = field(default_factory=dict)

    def add_descriptor(self, name: str, value: Descriptor) -> None:
        data = value.tensor.data
        self.signature[name] = f"tensordesc<{value.tensor.type}{list(value.block)}>"
        self.buffers[name] = value.tensor
        padding = {"padding": "nan"} if value.padding == "nan" else {}
        self.args.append({"buffer": name, "offset": 0} | padding)
        strides = [stride // data.itemsize for stride in data.strides]
        self.args += [{"value": number} for number in (*(value.shape or data.shape), *strides)]

    def add(self, parameter: Any, value: Any) -> None:
        name = parameter.name
        if parameter.is_constexpr:
            self.signature[name] = "constexpr"
            self.constants[name] = constant(value)
        elif isinstance(value, Descriptor):
            self.add_descriptor(name, value)
        elif isinstance(value, Scalar):
            self.signature[name] = value.type
            self.args.append({"value": value.value})
        else:
            is_pointer = isinstance(value, Tensor)
            self.signature[name] = f"*{value.type}" if is_pointer else "i32"
            self.args.append({"buffer": name, "offset": 0} if is_pointer else {"value": value})
            if is_pointer:
                self.buffers[name] = value
            # The promise that Triton makes for such arguments when it is called from Python.
            if is_pointer or value % 16 == 0:
                self.hints[(parameter.num,)] = [["tt.divisibility", 16]]


def frontend_ir(case: Case, binding: Binding) -> str:
    """The IR before any pass, since a pass may change what the kernel computes."""
    # A few of the frontend's checks ask the GPU driver for the target.
    driver.set_active(SimpleNamespace(get_current_target=lambda: TARGET))
    backend = make_backend(TARGET)
    # The overflow checks would be dead code, and would triple the size of the files.
    options = backend.parse_options(case.options | {"sanitize_overflow": False})
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    source = ASTSource(case.kernel, binding.signature, binding.constants, binding.hints)
    functions = backend.get_codegen_implementation(options)
    module = source.make_ir(TARGET, options, functions, backend.get_module_map(), context)
    return re.sub(r'loc\("[^"]*/', 'loc("', str(module))


def without_locations(text: str) -> list[str]:
    lines = (line for line in text.splitlines() if not line.startswith("#loc"))
    return [re.sub(r"#loc\d*|:\d+:\d+\)", "", line) for line in lines]


def write(case: Case, folder: Path) -> bool:
    """Says whether the folder has a recording, which is kept only if the launch is unchanged."""
    binding = Binding()
    for parameter, value in zip(case.kernel.params, case.arguments, strict=True):
        binding.add(parameter, value)
    text, inputs = frontend_ir(case, binding), safetensors(binding.buffers)
    fields = {
        "format": 1,
        "kernel": "kernel.ttir",
        "entry": case.kernel.__name__,
        "grid": [*case.grid, 1, 1][:3],
        "args": binding.args,
        "options": {"num_warps": 4, "enable_fp_fusion": True} | case.options,
    }

    outputs = folder / "outputs.safetensors"
    if outputs.exists():
        before = json.loads((folder / "case.json").read_text())
        recorded = before.pop("recorded", None)
        if (
            before == fields
            and (folder / "inputs.safetensors").read_bytes() == inputs
            and without_locations((folder / "kernel.ttir").read_text()) == without_locations(text)
        ):
            fields["recorded"] = recorded
        else:
            outputs.unlink()

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernel.ttir").write_text(text)
    (folder / "inputs.safetensors").write_bytes(inputs)
    members = ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in fields.items())
    (folder / "case.json").write_text(f"{{\n{members}\n}}\n")
    return outputs.exists()
