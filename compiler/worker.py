"""Serves compile requests with the installed Triton. The tilecheck binary embeds this file.

Messages travel on descriptor 3, each a 64-bit length and that many bytes. The worker first says
which Triton it has. Then a request is a JSON object and the IR, and its answer is a JSON object
and the binary. Each request is compiled in a forked copy, so a crash or a hang costs only that
request. The worker reports what happened; Diagnosis.cpp decides what it means.
"""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import json
import math
import os
import re
import resource
import select
import signal
import socket
import sys
import tempfile
import traceback
import warnings
from pathlib import Path
from typing import Any, NoReturn

Json = dict[str, Any]

OLDEST_TRITON = (3, 3)
OLDEST_LLD = 17
SOURCE_NAME = "tilecheck-input.mlir"
MOST_THREADS = 1024
MOST_OUTPUT = 1 << 22
# These would compile something other than the kernel and target that were asked for.
FIXED_OPTIONS = ("arch", "backend_name", "warp_size", "ir_override", "instrumentation_mode")
IGNORED_VARIABLES = (
    "TRITON_OVERRIDE_ARCH",
    "TRITON_REPRODUCER_PATH",
    "TRITON_INSTRUMENTATION_MODE",
)
# Triton's metadata numbers these three types as `tensormap.replace` does, not as the driver.
DRIVER_DATA_TYPES = {8: 10, 9: 8, 10: 9}


class RefusalError(Exception):
    """The request cannot be compiled, and that is no fault of the compiler."""

    def __init__(self, outcome: str, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


def backend_for(target: str) -> Any:
    from triton.backends.compiler import GPUTarget
    from triton.compiler.compiler import make_backend

    vendor, arch = target.split(":")
    if vendor == "cuda":
        return make_backend(GPUTarget(vendor, int(arch), 32))
    return make_backend(GPUTarget(vendor, arch, 64 if len(arch) == len("gfx942") else 32))


def default_options(target: str) -> Json:
    options = backend_for(target).parse_options({})
    return {field.name: getattr(options, field.name) for field in dataclasses.fields(options)}


def checked_value(name: str, value: Any, default: Any) -> Any:
    """Triton takes any value for an option and fails later, as if the kernel were to blame."""
    is_count = type(value) is int and 0 <= value < 2**31
    wanted = None
    if name in FIXED_OPTIONS and value != default:
        wanted = "left as it is"
    elif name in ("num_warps", "num_ctas") and not (is_count and bin(value).count("1") == 1):
        wanted = "a power of two"
    elif isinstance(default, bool):
        wanted = None if value in (True, False) else "true or false"
        value = value if wanted else bool(value)
    elif isinstance(default, int) and not is_count:
        wanted = "a whole number, 0 or more"
    elif isinstance(default, str) and not isinstance(value, str):
        wanted = "a string"
    if wanted:
        raise RefusalError("error", f"the option {name} must be {wanted}, not {json.dumps(value)}")
    return tuple(value) if isinstance(value, list) else value


def checked_options(target: str, given: Json) -> Json:
    defaults = default_options(target)
    chosen = {}
    for name, value in given.items():
        if name in defaults:
            if value is not None:
                chosen[name] = checked_value(name, value, defaults[name])
        # The other vendor's options are dropped, so that a case can be tried on any target.
        elif name not in default_options("hip:gfx942" if "cuda" in target else "cuda:90"):
            known = ", ".join(sorted(set(defaults) - set(FIXED_OPTIONS)))
            raise RefusalError("error", f"there is no option {name}; {target} has {known}")
    return chosen


def parameter_bytes(llvm_ir: str, name: str) -> list[int]:
    """The size of each parameter of the kernel, as the generated code has them."""
    found = re.search(rf'^define [^@\n]*@"?{re.escape(name)}"?\((.*)', llvm_ir, re.MULTILINE)
    assert found, f"the LLVM IR does not define {name}"
    text = re.sub(r"byval\(\[(\d+) x i8\]\)", r"byval\1", found[1])
    while (flatter := re.sub(r"\([^()]*\)", "", text)) != text:
        text = flatter
    sizes = []
    for parameter in filter(str.strip, text.split(")")[0].split(",")):
        kind = parameter.split()[0]
        if copied := re.search(r"byval(\d+)", parameter):
            sizes.append(int(copied[1]))
        elif re.fullmatch(r"i\d+", kind):
            sizes.append(math.ceil(int(kind[1:]) / 8))
        else:
            sizes.append({"half": 2, "bfloat": 2, "float": 4, "double": 8, "ptr": 8}.get(kind, 0))
    return sizes


def tensor_map(layout: Json) -> Json:
    if "swizzle" not in layout or layout.get("is_im2col"):
        raise RefusalError("inconclusive", "tilecheck cannot pass this kind of descriptor")
    return {
        "data_type": DRIVER_DATA_TYPES.get(layout["elem_type"], layout["elem_type"]),
        "element_bytes": layout["elem_size"],
        "swizzle": layout["swizzle"],
        "box": list(layout["block_size"]),
        "padded_fp4": bool(layout["fp4_padded"]),
    }


class Compilation:
    """One request, in the forked copy. It runs the stages itself: `triton.compile` would skip the
    stage that the IR is written in, hash the whole compiler, and write to the cache."""

    def __init__(self, request: Json) -> None:
        from triton._C.libtriton import ir

        self.request = request
        self.target: str = request["target"]
        self.backend = backend_for(self.target)
        self.context = ir.context()
        ir.load_dialects(self.context)
        self.backend.load_dialects(self.context)

    def parse(self) -> Any:
        from triton._C.libtriton import ir

        module = ir.parse_mlir_module(SOURCE_NAME, self.context)
        module.context = self.context
        return module

    def isolate_entry(self, module: Any) -> tuple[Any, str]:
        """Triton compiles a module with one public function, so the others are made private."""
        from triton._C.libtriton import ir, passes

        function = re.compile(r'^(\s*tt\.func) (?:public )?@("[^"]*"|[^(]+)', re.MULTILINE)
        text = str(module)
        names = [name.strip('"') for _, name in function.findall(text)]
        entry = self.request["entry"] or (names[0] if len(names) == 1 else "")
        if entry not in names:
            listed = ", ".join(names) or "none"
            raise RefusalError("error", f'set "entry" to one of the public functions: {listed}')
        if len(names) > 1:

            def hide(match: re.Match[str]) -> str:
                is_entry = match[2].strip('"') == entry
                return match[0] if is_entry else f"{match[1]} private @{match[2]}"

            Path(SOURCE_NAME).write_text(function.sub(hide, text), encoding="utf-8")
            module = self.parse()
            manager = ir.pass_manager(self.context)
            passes.common.add_symbol_dce(manager)
            try:
                manager.run(module, "isolate_entry")
            except TypeError:  # Before 3.6 a run has no name.
                manager.run(module)
        return module, entry

    def options_in_layouts(self, module: Any) -> Json:
        """What TTGIR has already fixed. Nothing for TTIR."""
        text = str(module)
        warps = module.get_int_attr("ttg.num-warps")
        if "#ttg." not in text and (warps is None or "tensor<" in text):
            return {}
        if warps is None:
            raise RefusalError("error", 'TTGIR needs the module attribute "ttg.num-warps"')
        laid_out_for = re.search(r'ttg\.target"? = "([^"]*)"', text)
        if laid_out_for and laid_out_for[1] != self.target:
            other = laid_out_for[1]
            raise RefusalError("error", f"this TTGIR is laid out for {other}; use that target")
        lanes = module.get_int_attr("ttg.threads-per-warp") or 32
        if lanes != self.backend.target.warp_size:
            raise RefusalError(
                "error", f"this TTGIR has {lanes} lanes a warp, unlike {self.target}"
            )
        return {"num_warps": warps, "num_ctas": module.get_int_attr("ttg.num-ctas") or 1}

    def parse_options(self, chosen: Json) -> Any:
        threads = chosen.get("num_warps", 1) * self.backend.target.warp_size
        if threads > MOST_THREADS:
            message = f"num_warps makes {threads} threads, but a block holds {MOST_THREADS}"
            raise RefusalError("inconclusive", message)
        arch = self.backend.target.arch
        has_clusters = arch >= 90 if isinstance(arch, int) else arch.startswith("gfx125")
        if chosen.get("num_ctas", 1) > (16 if has_clusters else 1):
            message = f"{self.target} has no clusters of {chosen['num_ctas']} blocks (num_ctas)"
            raise RefusalError("inconclusive", message)
        return self.backend.parse_options(chosen)

    def stages(self, options: Any) -> Json:
        from triton.backends import compiler

        stages: Json = {}
        if "language" in inspect.signature(self.backend.add_stages).parameters:
            self.backend.add_stages(stages, options, compiler.Language.TRITON)
        else:
            self.backend.add_stages(stages, options)
        return stages

    def check_linked(self, llvm_ir: str) -> None:
        """An AMD binary links even with a function missing, and fails only when it is loaded."""
        missing = re.search(r"^declare [^@\n]*@(__(?:nv|ocml|ockl)_\w+)", llvm_ir, re.MULTILINE)
        if missing:
            raise RefusalError("inconclusive", f"{self.target} has no function {missing[1]}")

    def run(self) -> Json:
        chosen = checked_options(self.target, self.request["options"])
        enter_stage("parse")
        module, entry = self.isolate_entry(self.parse())
        fixed = self.options_in_layouts(module)
        enter_stage("options")
        options = self.parse_options(chosen | fixed)
        metadata = dict(options.__dict__, target=self.backend.target)

        for name, stage in self.stages(options).items():
            if fixed and name in ("ttir", "ttgir"):
                continue
            enter_stage(name)
            if name == "llir":
                declared = module.get_function(entry).get_num_args()
                if fixed and hasattr(module, "get_tensordesc_metadata"):
                    metadata["tensordesc_meta"] = module.get_tensordesc_metadata()
            module = stage(module, metadata)
            if name == "llir":
                self.check_linked(module)
                llvm_ir = module
        enter_stage("metadata")
        Path("binary").write_bytes(module)
        return self.describe(options, metadata, parameter_bytes(llvm_ir, entry), declared)

    def describe(self, options: Any, metadata: Json, sizes: list[int], declared: int) -> Json:
        import triton

        scratch = [metadata.get(f"{kind}_scratch_size") or 0 for kind in ("global", "profile")]
        if not 0 <= len(sizes) - declared <= len(scratch):
            raise RefusalError("inconclusive", "the kernel has hidden parameters of unknown use")
        cluster = list(metadata.get("cluster_dims") or ())
        if math.prod(cluster) != options.num_ctas or not cluster:
            cluster = [options.num_ctas, 1, 1]
        simple = (bool, int, str)
        return {
            "name": metadata["name"],
            "target": self.target,
            "triton": triton.__version__,
            "options": {k: v for k, v in options.__dict__.items() if isinstance(v, simple)},
            # Warp specialisation adds warps, so the metadata counts and not the option.
            "threads": metadata["num_warps"] * self.backend.target.warp_size,
            "shared_bytes": metadata["shared"],
            "tensor_memory_columns": metadata.get("tmem_size") or 0,
            "cluster": cluster,
            "cooperative": bool(metadata.get("launch_cooperative_grid")),
            "dependent_launch": bool(metadata.get("launch_pdl")),
            "parameter_bytes": sizes[:declared],
            "scratch_bytes": scratch[: len(sizes) - declared],
            "tensor_maps": [tensor_map(each) for each in metadata.get("tensordesc_meta") or ()],
        }


def enter_stage(name: str) -> None:
    """Kept in a file, which outlasts a crash."""
    Path("stage").write_text(name)


def compile_and_exit(request: Json, folder: Path) -> NoReturn:
    try:
        os.setpgid(0, 0)
        # The worker enforces the limit. This is for when it is killed first.
        signal.alarm(math.ceil(request["seconds"]) + 10)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.chdir(folder)
        tempfile.tempdir = os.environ["TMPDIR"] = os.environ["TRITON_CACHE_DIR"] = str(folder)
        with Path("output").open("ab") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        try:
            enter_stage("options")
            answer = {"outcome": "compiled", "kernel": Compilation(request).run()}
        except RefusalError as refusal:
            answer = {"outcome": refusal.outcome, "message": str(refusal)}
        except MemoryError:
            answer = {"outcome": "inconclusive", "message": "the compiler ran out of memory"}
        except OSError as error:
            answer = {"outcome": "error", "message": str(error)}
        except Exception as error:
            answer = {"outcome": "raised", "message": f"{type(error).__name__}: {error}"}
        Path("answer").write_text(json.dumps(answer))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def read_text(path: Path) -> str:
    """The file, or nothing. Of a huge one, the start and the end."""
    if not path.exists():
        return ""
    with path.open("rb") as file:
        start = file.read(MOST_OUTPUT)
        file.seek(max(file.tell(), path.stat().st_size - MOST_OUTPUT))
        return (start + file.read()).decode(errors="replace")


class Server:
    def __init__(self, channel: socket.socket) -> None:
        self.channel = channel

    def read(self, count: int) -> bytes:
        data = bytearray()
        while len(data) < count:
            data += self.channel.recv(count - len(data)) or sys.exit()
        return bytes(data)

    def receive(self) -> bytes:
        return self.read(int.from_bytes(self.read(8), "little"))

    def send(self, answer: Json, binary: bytes = b"") -> None:
        for message in (json.dumps(answer).encode(), binary):
            self.channel.sendall(len(message).to_bytes(8, "little") + message)

    def has_ended(self, lifeline: int, seconds: float) -> bool:
        """Waits for the copy. The channel can only stir now because tilecheck has gone."""
        ready, _, _ = select.select([lifeline, self.channel.fileno()], [], [], seconds)
        if self.channel.fileno() in ready:
            sys.exit()
        return bool(ready)

    def compile_in_copy(self, request: Json, folder: Path) -> Json:
        lifeline, held_by_copy = os.pipe()
        copy = os.fork()
        if copy == 0:
            self.channel.close()
            compile_and_exit(request, folder)
        try:
            os.close(held_by_copy)
            with contextlib.suppress(OSError):
                os.setpgid(copy, copy)
            is_hung = not self.has_ended(lifeline, request["seconds"])
            stage = read_text(folder / "stage")
            if is_hung:
                # MLIR takes this for a crash, and names the pass that was running.
                os.kill(copy, signal.SIGABRT)
                self.has_ended(lifeline, 2)
        finally:
            with contextlib.suppress(OSError):
                os.killpg(copy, signal.SIGKILL)
            _, status = os.waitpid(copy, 0)
            os.close(lifeline)

        answer: Json
        if is_hung:
            answer = {"outcome": "hung"}
        elif written := read_text(folder / "answer"):
            answer = json.loads(written)
        else:
            killer = os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0
            answer = {"outcome": "died", "signal": killer}
        return answer | {"stage": stage, "output": read_text(folder / "output")}

    def serve_one(self) -> None:
        request, source = json.loads(self.receive()), self.receive()
        if request["target"].startswith("cuda"):
            identify_ptxas(int(request["target"].split(":")[1]))
        binary = b""
        try:
            with tempfile.TemporaryDirectory(prefix="tilecheck-") as name:
                folder = Path(name).absolute()
                (folder / SOURCE_NAME).write_bytes(source)
                answer = self.compile_in_copy(request, folder)
                if answer["outcome"] == "compiled":
                    binary = (folder / "binary").read_bytes()
        except OSError as error:
            answer = {"outcome": "error", "message": f"{error}; check the space in $TMPDIR"}
        for key in answer.keys() & {"message", "output"}:
            answer[key] = answer[key].replace(SOURCE_NAME, request["path"])
        self.send(answer, binary)


def identify_ptxas(capability: int) -> None:
    """Triton runs `ptxas --version` and keeps the answer. Asked here, every copy inherits it."""
    with contextlib.suppress(Exception):
        module: Any = inspect.getmodule(backend_for(f"cuda:{capability}"))
        module.get_ptxas(*[capability][: len(inspect.signature(module.get_ptxas).parameters)])


def choose_amd_linker() -> None:
    """Without ROCm, Triton 3.3 and 3.4 take /usr/bin/ld.lld, which is often too old for them."""
    linkers = {path.name.split("-")[1]: path for path in Path("/usr/bin").glob("ld.lld-[0-9][0-9]")}
    if linkers and int(max(linkers)) >= OLDEST_LLD and not Path("/opt/rocm/llvm/bin").exists():
        os.environ.setdefault("TRITON_HIP_LLD_PATH", str(linkers[max(linkers)]))


def greeting() -> Json:
    try:
        import triton
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "triton":
            return {"problem": "this Python has no Triton"}
        return {"problem": f"Triton cannot be imported ({type(error).__name__}: {error})"}
    version = getattr(triton, "__version__", "of unknown version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_TRITON:
        return {"problem": f"Triton {version} is not supported: 3.3 is the oldest that is"}
    return {"triton": version}


def main() -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    for name in IGNORED_VARIABLES:
        os.environ.pop(name, None)
    choose_amd_linker()
    server = Server(socket.socket(fileno=3))
    server.channel.set_inheritable(False)
    server.send(greeting())
    while True:
        server.serve_one()


if __name__ == "__main__":
    main()
