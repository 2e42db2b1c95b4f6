"""What scripts do with Triton: kinds of argument, autotuning, IR files, compiled code."""

import json

import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

import tilecheck
from tilecheck._triton.compiled import compile_really
from tilecheck._triton.recorder import Recorder


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < n
    tl.store(out + index, tl.load(x + index, inside) + tl.load(y + index, inside), inside)


def fresh(kernel):
    return triton.jit(kernel.fn)


def test_bf16_and_libdevice():
    @triton.jit
    def function(x, out):
        index = tl.arange(0, 64)
        value = tl.load(x + index)
        tl.store(out + index, libdevice.tanh((value * value).to(tl.float32)))

    x, out = torch.randn(64, device="cuda").bfloat16(), torch.empty(64, device="cuda")
    function[(1,)](x, out)
    torch.testing.assert_close(out, (x * x).float().tanh())


def test_kinds_of_argument(capsys):
    @triton.jit
    def mixed(pair, nothing, one, flag, real, large):
        tl.store(pair[0], pair[1][0] + one + flag + real)
        tl.store(pair[1][1], large)
        if nothing is None:
            tl.device_print("flag", flag)

    total, bits = torch.zeros(1, device="cuda"), torch.zeros(1, dtype=torch.int64, device="cuda")
    mixed[(1,)]((total, (10, triton.reinterpret(bits, tl.uint64))), None, 1, True, 0.5, 2**64 - 2)
    assert (total.item(), bits.item()) == (12.5, -2)
    assert "flag" in capsys.readouterr().out
    mixed[(0,)]((total, (20, bits)), None, 1, True, 0.5, 0)
    assert total.item() == 12.5


def test_host_side_descriptors():
    descriptors = pytest.importorskip("triton.tools.tensor_descriptor").TensorDescriptor

    @triton.jit
    def copy(source, target):
        target.store([0, 0], source.load([0, 0]))

    x, out = torch.randn(5, 8, device="cuda"), torch.zeros(8, 8, device="cuda")
    source = descriptors.from_tensor(x, [8, 8], padding="nan")
    copy[(1,)](source, descriptors.from_tensor(out, [8, 8]))
    assert torch.equal(out[:5], x)
    assert out[5:].isnan().all()


def test_a_table_of_addresses():
    @triton.jit
    def scale(table, last, count):
        which = tl.program_id(0)
        address = tl.load(table + which, which < 2, 0) + tl.where(which == 2, last, 0)
        pointers = address.to(tl.pointer_type(tl.float32)) + tl.arange(0, 8)
        inside = tl.arange(0, 8) < count
        tl.store(pointers, tl.load(pointers, inside) * (which + 2), inside)

    group = [torch.ones(5, device="cuda") for _ in range(3)]
    addresses = [group[0].data_ptr(), group[1][1:].data_ptr()]
    table = torch.tensor(addresses, device="cuda")
    scale[(3,)](table, group[2].data_ptr(), 4)
    assert [x.tolist() for x in group] == [[2, 2, 2, 2, 1], [1, 3, 3, 3, 3], [4, 4, 4, 4, 1]]
    assert table.tolist() == addresses
    with pytest.raises(tilecheck.UndefinedError, match="out of bounds"):
        scale[(3,)](table, group[2].data_ptr(), 5)


def tuned_increment(blocks):
    @triton.autotune([triton.Config({"BLOCK": block}) for block in blocks], key=["n"])
    @triton.heuristics({"EVEN": lambda args: args["n"] % 16 == 0})
    @triton.jit
    def increment(x, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
        tl.static_assert(BLOCK > 4)
        # The fault: with a block of more than 32, the rest is left out.
        index = tl.program_id(0) * BLOCK + tl.arange(0, 32 if BLOCK > 32 else BLOCK)
        inside = None if EVEN else index < n
        tl.store(x + index, tl.load(x + index, inside) + 1, inside)

    x = torch.zeros(100, device="cuda")
    increment[lambda meta: (triton.cdiv(100, meta["BLOCK"]),)](x, 100)
    assert x.tolist() == [1] * 100
    return increment.best_config.kwargs["BLOCK"]


def test_autotuning_takes_the_first_configuration_that_compiles():
    assert tuned_increment([4, 16, 64]) == 16


def test_all_configurations_are_compared():
    tilecheck.enable(all_configs=True)
    assert tuned_increment([4, 16, 32]) == 16
    with pytest.raises(tilecheck.MismatchError, match=r"x\[32\] is 0.0 with BLOCK: 64"):
        tuned_increment([16, 64])


def test_configurations_may_round_differently():
    @triton.autotune([triton.Config({"BLOCK": block}) for block in (2, 256)], key=[])
    @triton.jit
    def row_sums(x, out, BLOCK: tl.constexpr):
        total = 0.0
        for start in range(0, 1024, BLOCK):
            total += tl.sum(tl.load(x + tl.program_id(0) * 1024 + start + tl.arange(0, BLOCK)))
        tl.store(out + tl.program_id(0), total)

    tilecheck.enable(all_configs=True)
    x, out = torch.randn(16, 1024, device="cuda"), torch.empty(16, device="cuda")
    row_sums[(16,)](x, out)
    torch.testing.assert_close(out, x.sum(1), atol=1e-3, rtol=0)


def test_ir_that_this_triton_cannot_read(tmp_path):
    path = tmp_path / "old.ttgir"
    path.write_text("""
    #b = #triton_gpu.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [2],
                              order = [0]}>
    module attributes {"triton_gpu.num-warps" = 2 : i32, "triton_gpu.threads-per-warp" = 64 : i32} {
      tt.func public @fill(%out: !tt.ptr<i32, 1>) {
        %i = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32, #b>
        %p = tt.splat %out : (!tt.ptr<i32, 1>) -> tensor<128x!tt.ptr<i32, 1>, #b>
        %q = tt.addptr %p, %i : tensor<128x!tt.ptr<i32, 1>, #b>, tensor<128xi32, #b>
        tt.store %q, %i {cache = 1 : i32, evict = 1 : i32} : tensor<128xi32, #b>
        tt.return
      }
    }""")
    out = torch.zeros(128, dtype=torch.int32, device="cuda")
    kernel = triton.compile(str(path))
    kernel[(1, 1, 1)](out)
    assert out.tolist() == list(range(128))
    assert (kernel.name, kernel.metadata.num_warps) == ("fill", 2)


def test_the_compiler_runs_only_when_its_output_is_asked_for(tmp_path):
    x = torch.ones(8, device="cuda")
    kernel = fresh(add)[(1,)](x, x, x, 8, BLOCK=8)
    assert not (tmp_path / "triton-cache").exists()
    assert "add.f32" in kernel.asm["ptx"]
    assert kernel.metadata.shared == 0


def test_benchmarks_are_cut_short(capsys):
    calls = []
    times = triton.testing.do_bench(lambda: calls.append(0), quantiles=[0.5, 0.2, 0.8])
    assert (len(calls), len(times)) == (1, 3)
    triton.testing.perf_report([None])(calls.append).run()
    assert "skipped" in capsys.readouterr().err


@pytest.mark.parametrize("against", ["passes", "emulator"])
def test_the_compiler_is_checked(against, command, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    tilecheck.enable(against=against)
    x = torch.ones(8, device="cuda")
    add[(1,)](x, x, x, 8, BLOCK=8)
    assert x.tolist() == [2] * 8

    if not triton.__version__.startswith("3.6"):
        return

    @triton.jit
    def swap(pointer, out, flag):
        # Triton 3.6 moves the load below the store when it merges it with the choice.
        index = tl.arange(0, 128)
        chosen = flag > 0
        old = tl.load(pointer + index, chosen, 0.0)
        tl.store(pointer + index, 7.0)
        tl.store(out + index, old if chosen else tl.full([128], -1.0, tl.float32))

    x, out = torch.ones(128, device="cuda"), torch.zeros(128, device="cuda")
    with pytest.raises(tilecheck.MismatchError) as caught:
        swap[(1,)](x, out, 2)
    assert caught.value.report["pass"] == "triton-combine"
    [case] = tmp_path.glob("tilecheck-*/swap-0000")
    assert str(case) in str(caught.value)
    assert command("diff", case, "--against", "passes")["pass"] == "triton-combine"

    # With sevens everywhere the fault hides, so the case that is saved has other floats.
    with pytest.raises(tilecheck.MismatchError, match="in the launch with") as caught:
        swap[(1,)](x.fill_(7), out.fill_(7), 2)
    [further] = set(tmp_path.glob("tilecheck-*/swap-0000")) - {case}
    report = command("diff", further, "--against", "passes")
    assert report["pass"] == "triton-combine" and "launch" not in report


def test_a_buffer_that_is_not_checked_is_named(tmp_path):
    @triton.jit
    def locate(x, out, place):
        tl.store(out, tl.load(x))
        tl.store(place, x.to(tl.int64))

    x, out = torch.ones(1, device="cuda"), torch.zeros(1, device="cuda")
    place = torch.zeros(1, dtype=torch.int64, device="cuda")
    tilecheck.enable(against="passes")
    with pytest.warns(tilecheck.KernelWarning, match="place was not checked.*--scratch"):
        locate[(1,)](x, out, place)
    tilecheck.enable(against="passes", scratch=["place"], record=tmp_path)
    locate[(1,)](x, out.zero_(), place)
    case = json.loads((tmp_path / "locate-0000" / "case.json").read_text())
    assert case["scratch_buffers"] == ["place"]


@pytest.mark.parametrize(("record_all", "count"), [(False, 2), (True, 3)])
def test_recording(record_all, count, command, tmp_path):
    folder = tmp_path / "a 'folder'"
    tilecheck.enable(record=folder, record_all=record_all)
    kernel, x = fresh(add), torch.arange(12.0, device="cuda")
    for block in (4, 4, 8):
        kernel[(1,)](x, x[4:], x[8:], 4, BLOCK=block, num_warps=2)
    assert sorted(path.name for path in folder.iterdir()) == [f"add-000{i}" for i in range(count)]
    first = folder / "add-0000"
    case = json.loads((first / "case.json").read_text())
    views = [{"offset": 16 * i, "sizes": [12 - 4 * i], "strides": [1]} for i in range(3)]
    assert case["args"] == [*({"buffer": "x", **view} for view in views), {"value": 4}]
    assert case["options"]["num_warps"] == 2
    assert torch.arange(12.0).numpy().tobytes() in (first / "inputs.safetensors").read_bytes()
    # The checks for overflow are dead code, which the first pass removes.
    assert "2147483647" in (first / "kernel.ttir").read_text()
    assert command("run", first, "-o", tmp_path / "out")["verdict"] == "agree"
    assert x.cpu().numpy().tobytes() in (tmp_path / "out").read_bytes()


def test_each_folder_gets_a_first_launch(tmp_path):
    kernel, x = fresh(add), torch.ones(4, device="cuda")
    for name in ("a", "b", "a"):
        tilecheck.enable(record=tmp_path / name)
        kernel[(1,)](x, x, x, 4, BLOCK=4)
    assert sorted(path.parent.name for path in tmp_path.glob("*/add-*")) == ["a", "b"]


def test_a_recording_holds_the_results_of_the_real_launcher(command, tmp_path):
    """With a function in the place of the GPU's launcher: one that is right, and one not."""
    tilecheck.enable(record=tmp_path, record_all=True)
    x, out = torch.rand(8, device="cuda"), torch.zeros(8, device="cuda")
    src = add.warmup(x, x, out, 8, BLOCK=8, grid=(1,)).src
    recorder = Recorder(src, compile_really(src, options={"num_warps": 2}).metadata)
    rest = (*[None] * 6, x, x, out, 8, 8)
    recorder.launch(lambda: out.copy_(x + x), (1, 1, 1), rest)
    recorder.launch(lambda: out.copy_(x * x), (1, 1, 1), rest)
    reports = [command("diff", tmp_path / f"add-000{i}", "--against", "recorded") for i in (0, 1)]
    assert [report["verdict"] for report in reports] == ["agree", "mismatch"]
    assert reports[0]["origin"]["triton"] == triton.__version__


def test_an_interrupted_check_ends_with_its_launch(monkeypatch):
    tilecheck.enable(against="emulator")
    x, checks = torch.ones(2**16, device="cuda"), []

    def interrupt(check):
        checks.append(check)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("concurrent.futures.Future.result", interrupt)
        add[(2**9,)](x, x, torch.empty_like(x), 2**16, BLOCK=128)
    assert checks[0].result(timeout=0).kind != "agree"
    add[(2**9,)](x, x, torch.empty_like(x), 2**16, BLOCK=128)


def test_checking_against_a_gpu_needs_one(command):
    if command("doctor")["device"]:
        pytest.skip("this machine has a GPU")
    tilecheck.enable(against="gpu")
    x = torch.ones(8, device="cuda")
    with pytest.raises(tilecheck.Error, match="no GPU"):
        add[(1,)](x, x, x, 8, BLOCK=8)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torch_compile(tmp_path):
    def function(x):
        assert x.is_cuda
        assert torch.get_device_module("cpu") is torch.cpu
        return (x + torch.ones(32, device="cuda")).softmax(-1).cumsum(-1), x.argmax(-1)

    tilecheck.enable(record=tmp_path / "cases")
    x = torch.randn(5, 32, device="cuda")
    torch.testing.assert_close(torch.compile(function)(x), function(x))
    assert list(tmp_path.glob("cases/triton_*"))


def test_a_module_that_inductor_wrote_for_a_gpu():
    from torch._inductor.async_compile import AsyncCompile

    source = """
import triton
import triton.language as tl
from torch._inductor.runtime import triton_helpers, triton_heuristics
from torch._inductor.runtime.hints import DeviceProperties, ReductionHint

@triton_heuristics.reduction(
    size_hints={"x": 4, "r0_": 4096}, reduction_hint=ReductionHint.DEFAULT, filename=__file__,
    triton_meta={
        "signature": {"x": "*fp32", "out": "*fp32", "xnumel": "i32", "r0_numel": "i32",
                      "XBLOCK": "constexpr", "R0_BLOCK": "constexpr"},
        "device": DeviceProperties("cuda", 0, 132, 90, 9, 65536, 2048, warp_size=32),
        "constants": {}, "configs": [{(0,): [["tt.divisibility", 16]]}]},
    inductor_meta={"grid_type": "Grid1D", "kernel_name": "largest", "mutated_arg_names": []})
@triton.jit
def largest(x, out, xnumel, r0_numel, XBLOCK: tl.constexpr, R0_BLOCK: tl.constexpr):
    row = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:, None]
    best = tl.full([XBLOCK, R0_BLOCK], -1e30, tl.float32)
    for start in range(0, r0_numel, R0_BLOCK):
        column = start + tl.arange(0, R0_BLOCK)[None, :]
        inside = (row < xnumel) & (column < r0_numel)
        best = triton_helpers.maximum(best, tl.load(x + row * r0_numel + column, inside, -1e30))
    tl.store(out + row, triton_helpers.max2(best, 1)[:, None], row < xnumel)
"""
    tilecheck.enable(all_configs=True)
    compiler = AsyncCompile()
    scope = {"largest": compiler.triton("largest", source, device_str="cuda")}
    compiler.wait(scope)
    x = torch.randn(3, 3000, device="cuda")
    with torch.cuda._DeviceGuard(0):
        torch.cuda.set_device(0)
        out = torch._C._dynamo.guards._empty_strided_cuda((3,), (1,), torch.float32)
        scope["largest"].run(x, out, 3, 3000, stream=torch._C._cuda_getCurrentRawStream(0))
    assert torch.equal(out, x.amax(1))
