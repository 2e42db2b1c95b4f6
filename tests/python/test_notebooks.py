"""What the readers of a traceback make of a kernel's frame, and kernels in a notebook."""

import inspect
import io
import pdb
import re
import traceback

import pytest
import torch
import triton
import triton.language as tl
from jupyter_client.manager import KernelManager

import tilecheck


@triton.jit
def put(x):
    tl.store(x + 8, 1.0)  # Ça déborde.


@triton.jit
def outer(x):
    put(x)


def test_a_kernel_s_frames_are_like_any_others():
    with pytest.raises(tilecheck.UndefinedError) as caught:
        outer[(1,)](torch.ones(8, device="cuda"))
    lines = [
        (frame.function, frame.code_context[0].strip())
        for frame in inspect.getinnerframes(caught.tb)
    ]
    assert lines[-2:] == [("outer", "put(x)"), ("put", "tl.store(x + 8, 1.0)  # Ça déborde.")]
    last = caught.traceback[-1]
    assert last.frame.raw.f_lineno == last.lineno + 1
    assert traceback.format_tb(caught.tb)[-1].endswith("déborde.\n")

    said = io.StringIO()
    debugger = pdb.Pdb(stdin=io.StringIO("longlist\nup\nquit\n"), stdout=said, readrc=False)
    debugger.reset()
    debugger.interaction(None, caught.tb)
    assert re.search(r"def put\(x\):\n.*->\s+tl.store.*-> put\(x\)", said.getvalue(), re.DOTALL)


@pytest.fixture
def cell(tmp_path, monkeypatch):
    """Runs code in a Jupyter kernel, and gives what the cell shows."""
    monkeypatch.setenv("TILECHECK_SESSION", "")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    manager = KernelManager(transport="ipc", ip="socket", connection_file="kernel.json")
    manager.start_kernel()
    client = manager.client()
    client.start_channels()

    def run(code):
        shown = []

        def show(message):
            content = message["content"]
            shown.extend([content.get("text", ""), *content.get("traceback", [])])

        client.execute_interactive(inspect.cleandoc(code), output_hook=show, timeout=300)
        return re.sub(r"\x1b\[[\d;]*m", "", "\n".join(shown)).strip()

    try:
        client.wait_for_ready(timeout=120)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_notebook(cell):
    cell("import tilecheck, torch, triton, triton.language as tl; tilecheck.enable()")
    cell("""
        @triton.jit
        def shift(x, by):
            tl.device_print("by", by)
            tl.store(x, tl.load(x + by, mask=by > 2))
            tl.store(x + 9, 0.0)  # tilecheck: waive[out-of-bounds]
        x = torch.ones(8, device="cuda")
    """)
    shown = cell("shift[(1,)](x, 2)")
    assert "pid (0, 0, 0) idx () by: 2" in shown
    assert "KernelWarning: tt.store depends" in shown

    shown = cell("shift[(1,)](x, 8)")
    assert re.findall(r"-> +\d+ +(.*)", shown)[-1] == "tl.store(x, tl.load(x + by, mask=by > 2))"
    assert re.search(r"UndefinedError: .*tt.load is out of bounds", shown)
    assert cell("print(x[1].item())") == "1.0"
