"""Takes requests from tilecheck, and answers them.

Messages travel on descriptor 3, each a 64-bit length and that many bytes. The worker first says
which Triton it has. Then a request is a JSON object and the IR, and its answer is a JSON object
and the binary. Each request is compiled in a forked copy, so a crash or a hang costs only that
request. The worker reports what happened; Diagnosis.cpp decides what it means.
"""

from __future__ import annotations

import contextlib
import errno
import inspect
import json
import math
import os
import resource
import select
import shutil
import signal
import socket
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from .compilation import Compilation, tools_for
from .options import backend_for
from .protocol import SOURCE_NAME, Json, RefusalError, Target, enter_stage, triton_release
from .stack import read_frames, watch_for_faults

OLDEST_TRITON = (3, 3)
OLDEST_LLD = 17
MOST_OUTPUT = 1 << 22
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
IGNORED_VARIABLES = (
    "TRITON_OVERRIDE_ARCH",
    "TRITON_REPRODUCER_PATH",
    "TRITON_INSTRUMENTATION_MODE",
)


def compile_and_exit(request: Json, folder: Path) -> NoReturn:
    try:
        os.setpgid(0, 0)
        # The worker enforces the limit. This is for when it is killed first.
        signal.alarm(math.ceil(request["seconds"]) + 10)
        for number in ENDING_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.chdir(folder)
        tempfile.tempdir = os.environ["TMPDIR"] = os.environ["TRITON_CACHE_DIR"] = str(folder)
        with Path("output").open("ab") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        if request["stack"]:
            watch_for_faults()
        try:
            enter_stage("options")
            answer = {"outcome": "done", "kernel": Compilation(request).run()}
        except RefusalError as refusal:
            answer = {"outcome": refusal.outcome, "message": str(refusal)}
        except MemoryError:
            answer = {"outcome": "inconclusive", "message": "the compiler ran out of memory"}
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            cure = "; check the space in $TMPDIR" if is_full else ""
            answer = {"outcome": "environment" if is_full else "error", "message": f"{error}{cure}"}
        except Exception as error:
            answer = {"outcome": "raised", "message": f"{type(error).__name__}: {error}"}
        Path("answer").write_text(json.dumps(answer))
    except OSError:
        os._exit(os.EX_IOERR)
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


def read_steps(path: Path, source_path: str) -> list[Json]:
    """The lines that a `Tracer` wrote, merged into one object for the input and one for each pass.
    IR without locations gets them from its file, whose name is put right here."""
    escaped = "".join(
        f"\\{byte:02X}" if byte in b'"\\' or not 32 <= byte < 127 else chr(byte)
        for byte in source_path.encode()
    )
    steps: list[Json] = []
    # A crash can cut the last line short.
    for line in path.read_text().split("\n")[:-1] if path.exists() else ():
        step = json.loads(line)
        if "ir" in step:
            step["ir"] = step["ir"].replace(f'"{SOURCE_NAME}"', f'"{escaped}"')
        if "pass" in step or not steps:
            steps.append({})
        steps[-1] |= step
    return steps


class Server:
    def __init__(self, channel: socket.socket) -> None:
        self.channel = channel
        try:
            parent = tempfile.gettempdir()
        except OSError:  # Each request will say so.
            parent = os.environ.get("TMPDIR") or "/tmp"
        #: It exists only during a request. tilecheck is told of it, in case the worker is killed.
        self.folder = Path(parent, f"tilecheck-{os.urandom(8).hex()}").absolute()

    def hang_up(self, *_: object) -> None:
        """For a signal. An exception could cut the cleanup short, and a closed channel cannot."""
        with contextlib.suppress(OSError):
            self.channel.shutdown(socket.SHUT_RDWR)

    @contextlib.contextmanager
    def fresh_folder(self) -> Iterator[Path]:
        self.folder.mkdir(mode=0o700)
        try:
            yield self.folder
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)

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
        elif os.WIFEXITED(status) and os.WEXITSTATUS(status) == os.EX_IOERR:
            raise OSError("the compiler's process cannot write its files")
        elif written := read_text(folder / "answer"):
            answer = json.loads(written)
        else:
            killer = os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0
            answer = {"outcome": "died", "signal": killer}
        return answer | {"stage": stage, "output": read_text(folder / "output")}

    def serve_one(self) -> None:
        request, source = json.loads(self.receive()), self.receive()
        if request["job"] == "options":
            self.send(resolve_options(request))
            return
        target = Target(**request["target"])
        if target.name.startswith("cuda"):
            identify_ptxas(target)
        # The copy reports a target that does not exist.
        with contextlib.suppress(Exception):
            tools_for(target)
        binary = b""
        try:
            with self.fresh_folder() as folder:
                (folder / SOURCE_NAME).write_bytes(source)
                answer = self.compile_in_copy(request, folder)
                answer["steps"] = read_steps(folder / "steps", request["path"])
                answer["frames"] = read_frames(folder / "stack")
                if answer["outcome"] == "done" and request["job"] == "compile":
                    binary = (folder / "binary").read_bytes()
                    if (ptx := folder / "ptx").exists():
                        answer["ptx"] = ptx.read_text(encoding="utf-8")
        except OSError as error:
            answer = {"outcome": "environment", "message": f"{error}; check the space in $TMPDIR"}
        for key in answer.keys() & {"message", "output"}:
            answer[key] = answer[key].replace(SOURCE_NAME, request["path"])
        self.send(answer, binary)


def resolve_options(request: Json) -> Json:
    """This is asked before each check, and is not worth a fork."""
    try:
        return {"outcome": "done", "kernel": Compilation(request).run()}
    except Exception as error:
        return {"outcome": "error", "message": str(error)}


def identify_ptxas(target: Target) -> None:
    """Triton runs `ptxas --version` and keeps the answer. Asked here, every copy inherits it."""
    with contextlib.suppress(Exception):
        backend = backend_for(target)
        module: Any = inspect.getmodule(backend)
        count = len(inspect.signature(module.get_ptxas).parameters)
        module.get_ptxas(*[backend.target.arch][:count])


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
    if triton_release() < OLDEST_TRITON:
        return {"problem": f"Triton {version} is not supported: 3.3 is the oldest that is"}
    return {"triton": version}


def main() -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for name in IGNORED_VARIABLES:
        os.environ.pop(name, None)
    choose_amd_linker()
    server = Server(socket.socket(fileno=3))
    server.channel.set_inheritable(False)
    hello = greeting() | {"folder": str(server.folder)}
    for number in ENDING_SIGNALS:
        signal.signal(number, server.hang_up)
    server.send(hello)
    while True:
        server.serve_one()
