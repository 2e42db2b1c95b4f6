"""Every configuration on every target, and launches that repeat."""

import json
import os
import shlex
import textwrap
from collections import Counter
from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl

import tilecheck
from tilecheck import _checked, _command, _judge
from tilecheck._table import Cell, table_lines
from tilecheck._tally import Checked, Repeated
from tilecheck._triton import sweep

BOTH = ["cuda:90", "hip:gfx942"]
target_info = getattr(tl, "target_info", None)
asks_for_target = pytest.mark.skipif(not target_info, reason="this Triton has no target_info")
needs_the_bug = pytest.mark.skipif(
    not triton.__version__.startswith("3.6"), reason="it rests on a bug of Triton 3.6"
)


@pytest.fixture(autouse=True)
def fresh_table(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(_judge, "known", {})
    monkeypatch.setattr(sweep, "known", {})
    yield
    tilecheck.enable(target="cuda:90")


@pytest.fixture
def facts(monkeypatch):
    """What sweeps and checks count. The session's own summary is spared it."""
    counted = []
    for module in (sweep, _judge):
        monkeypatch.setattr(module, "count", counted.append)
    return counted


def cells_in(facts):
    """By the value of the first parameter of the configuration, and by target."""
    cells = [fact for fact in facts if isinstance(fact, Cell)]
    return {(c.configuration.split(",")[0].rpartition(" ")[2], c.target): c for c in cells}


def verdicts_in(facts, target="cuda:90"):
    return {key: c.verdict for (key, on), c in cells_in(facts).items() if on == target}


def checks_in(facts):
    checks = [fact for fact in facts if isinstance(fact, Checked | Repeated)]
    return [getattr(check, "verdict", "repeat") for check in checks]


@triton.jit
def increment(x, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK != 4)
    # A block of 64 leaves out half of its elements, and one of 128 has no mask.
    index = tl.program_id(0) * BLOCK + tl.arange(0, 32 if BLOCK == 64 else BLOCK)
    inside = None if BLOCK == 128 else index < n
    tl.store(x + index, tl.load(x + index, inside) + 1, inside)


def tuned(blocks, **keywords):
    configs = [b if isinstance(b, triton.Config) else triton.Config({"BLOCK": b}) for b in blocks]
    return triton.autotune(configs, key=[], **keywords)(increment)


def add_one(kernel, x=None):
    x = torch.zeros(100, device="cuda") if x is None else x
    kernel[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x, len(x))
    return x.tolist()


def again(command, cell):
    program, *words = shlex.split(cell.command)
    assert program == "tilecheck" and cell.case in words
    return command(*words)


def test_it_goes_on_after_each_kind_of_failure(facts, command):
    tilecheck.enable(all_configs=True, against="passes", target=BOTH, keep_going=True)
    kernel = tuned([64, 128, 4, 3, triton.Config({"BLOCK": 8}, num_warps=64), 16, 32])
    assert add_one(kernel) == [1] * 100
    assert kernel.best_config.kwargs == {"BLOCK": 16}
    for target in BOTH:
        assert verdicts_in(facts, target) == {
            "64": "disagree",
            "128": "undefined",
            "4": "unfit",
            "3": "error",
            "8": "unfit",
            "16": "agree",
            "32": "agree",
        }
    cells = cells_in(facts)
    assert {block for (block, _), cell in cells.items() if cell.is_bad} == {"64", "128", "3"}
    assert "power of 2" in cells["3", "cuda:90"].message
    assert again(command, cells["128", "hip:gfx942"])["verdict"] == "undefined"
    [wrong] = again(command, cells["64", "cuda:90"])["mismatches"]
    assert (wrong["count"], wrong["first"]["index"]) == (36, 32)


def test_enable_raises_once_the_launch_has_its_results(facts):
    tilecheck.enable(all_configs=True)
    x = torch.zeros(100, device="cuda")
    with pytest.raises(tilecheck.MismatchError, match=r"(?s)BLOCK: 64.*BLOCK: 128"):
        add_one(tuned([128, 64, 16, 32]), x)
    assert x.tolist() == [1] * 100


def test_a_fault_in_every_configuration_stops_the_script(facts):
    tilecheck.enable(all_configs=True, keep_going=True)
    with pytest.raises(tilecheck.UndefinedError, match="out of bounds"):
        add_one(tuned([4, 128]))
    assert verdicts_in(facts) == {"4": "unfit", "128": "undefined"}


def test_warps_and_stages_do_not_outvote_other_programs(facts):
    tilecheck.enable(all_configs=True, keep_going=True)
    wrong = [triton.Config({"BLOCK": 64}, num_warps=warps) for warps in (1, 2, 4)]
    assert add_one(tuned([*wrong, 16, 32])) == [1] * 100
    assert verdicts_in(facts) == {"64": "disagree", "16": "ran", "32": "ran"}


def test_without_a_majority_both_sides_are_bad(facts):
    tilecheck.enable(all_configs=True, keep_going=True)
    add_one(tuned([64, 16]))
    assert all(c.is_bad and "no majority" in c.message for c in cells_in(facts).values())


def test_a_configuration_that_does_nothing_disagrees(facts):
    tilecheck.enable(all_configs=True, keep_going=True)
    x = torch.zeros(32, device="cuda")
    tuned([256, 16, 32])[lambda meta: (32 // meta["BLOCK"],)](x, 32)
    assert verdicts_in(facts) == {"256": "disagree", "16": "ran", "32": "ran"}
    assert x.tolist() == [1] * 32


def test_a_configuration_that_never_stores_to_a_buffer_disagrees(facts):
    @triton.autotune([triton.Config({"N": n}) for n in (1, 2, 3)], key=[])
    @triton.jit
    def exchange(x, y, N: tl.constexpr):
        tl.store(x, tl.load(y))
        if N != 1:
            tl.store(y + 1, 5.0)

    tilecheck.enable(all_configs=True, keep_going=True)
    exchange[(1,)](torch.zeros(2, device="cuda"), torch.ones(2, device="cuda"))
    assert verdicts_in(facts) == {"1": "disagree", "2": "ran", "3": "ran"}


@pytest.mark.parametrize("stores_all", [False, True])
def test_huge_junk_or_masks_excuse_nothing(stores_all, facts):
    @triton.autotune([triton.Config({"BY": by}) for by in (2.0, 1.0, 1.000001)], key=[])
    @triton.jit
    def mask(x, ALL: tl.constexpr, BY: tl.constexpr):
        index = tl.arange(0, 8)
        tl.store(x + index, tl.where(index < 2, BY, -1e30), (index < 2) | ALL)

    tilecheck.enable(all_configs=True, keep_going=True)
    mask[(1,)](torch.arange(1, 9, device="cuda") * 1e20, stores_all)
    assert list(verdicts_in(facts).values()) == ["disagree", "ran", "ran"]


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32])
def test_views_of_one_allocation_have_their_own_types_and_roles(dtype, facts):
    @triton.autotune([triton.Config({"N": n}) for n in (1, 2, 3, 4)], key=[])
    @triton.jit
    def carve(workspace, floats, integers, N: tl.constexpr):
        tl.store(workspace, N)
        tl.store(floats, 2.0 if N == 1 else 1 + N * 2.0**-23)
        tl.store(integers, 2**30 + (N == 2))

    tilecheck.enable(all_configs=True, keep_going=True, scratch=["workspace"])
    pool = torch.zeros(48, dtype=torch.uint8, device="cuda")
    carve[(1,)](pool.view(dtype), pool[16:].view(torch.float32), pool[32:].view(torch.int32))
    assert list(verdicts_in(facts).values()) == ["disagree", "disagree", "ran", "ran"]
    assert "integers[0] is 1073741825" in cells_in(facts)["2", "cuda:90"].message


def test_a_configuration_that_does_not_end_is_bad(facts):
    @triton.autotune([triton.Config({"STEP": step}) for step in (1, 0)], key=[])
    @triton.jit
    def climb(x, STEP: tl.constexpr):
        level = tl.load(x)
        while level < 4:
            level += STEP

    tilecheck.enable(all_configs=True, max_steps=1000)
    with pytest.raises(tilecheck.InconclusiveError, match=r"(?s)STEP: 0.*still running"):
        climb[(1,)](torch.zeros(1, device="cuda"))


@pytest.mark.parametrize(("warm_up", "factor"), [(0.0, 2.0), (1.0, 2.0), (None, 0.0)])
def test_a_warm_up_does_not_stand_for_real_inputs(warm_up, factor, facts):
    @triton.autotune([triton.Config({"SHIFT": shift}) for shift in (1, 0, 8)], key=[])
    @triton.jit
    def scale(x, out, factor, SHIFT: tl.constexpr):
        index = tl.arange(0, 8)
        tl.store(out + index, tl.load(x + (index + SHIFT) % 8) * factor)

    def verdicts(x, factor):
        scale[(1,)](x, torch.zeros_like(x), factor)
        return list(verdicts_in(facts).values())

    tilecheck.enable(all_configs=True, keep_going=True)
    x = torch.arange(8.0, device="cuda")
    first = x if warm_up is None else torch.full_like(x, warm_up)
    assert verdicts(first, factor) == ["ran"] * 3
    assert verdicts(x, 2.0) == ["disagree", "ran", "ran"]
    assert verdicts(x + 1, 3.0) == ["disagree", "repeat", "repeat"]


def test_a_launch_that_differs_only_in_a_later_configuration_is_no_repeat(facts):
    @triton.autotune([triton.Config({"BLOCK": block}) for block in (32, 16)], key=[])
    @triton.jit
    def fill(x, BLOCK: tl.constexpr):
        tl.store(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 1.0)

    tilecheck.enable(all_configs=True, keep_going=True)
    for n, verdict in [(32, "ran"), (16, "disagree")]:
        fill[lambda meta, n=n: (triton.cdiv(n, meta["BLOCK"]),)](torch.zeros(32, device="cuda"))
        assert verdicts_in(facts)["16"] == verdict


def test_floats_that_are_reached_by_their_address_may_round_differently(facts):
    @triton.autotune([triton.Config({"BY": by}) for by in (2.0, 1.0, 1.000001)], key=[])
    @triton.jit
    def scale(table, BY: tl.constexpr):
        pointers = tl.load(table).to(tl.pointer_type(tl.float32)) + tl.arange(0, 8)
        tl.store(pointers, tl.load(pointers) * BY)

    tilecheck.enable(all_configs=True, keep_going=True)
    x = torch.ones(8, device="cuda")
    scale[(1,)](torch.tensor([x.data_ptr()], device="cuda"))
    assert list(verdicts_in(facts).values()) == ["disagree", "ran", "ran"]
    assert x.tolist() == [1] * 8


def test_an_empty_grid_has_no_cells(facts):
    tilecheck.enable(all_configs=True, against="passes")
    assert add_one(tuned([4, 16]), torch.zeros(0, device="cuda")) == []
    assert "16" not in verdicts_in(facts)


def test_a_workspace_is_not_compared(facts):
    tilecheck.enable(all_configs=True, scratch=["x"])
    add_one(tuned([16, 64]))
    assert set(verdicts_in(facts).values()) == {"ran"}


def test_another_shape_is_swept_though_the_key_is_the_same(facts):
    tilecheck.enable(all_configs=True, keep_going=True)
    kernel = tuned([128, 16])
    add_one(kernel, torch.zeros(128, device="cuda"))
    assert verdicts_in(facts)["128"] == "ran"
    assert add_one(kernel) == [1] * 100
    assert verdicts_in(facts)["128"] == "undefined"


def test_hooks_act_as_they_would_without_the_table(facts):
    tilecheck.enable(all_configs=True)
    kernel, x = tuned([16, 32], reset_to_zero=["x"]), torch.full([100], 5.0, device="cuda")
    assert add_one(kernel, x) == [1] * 100
    # Triton resets only when it tunes.
    assert add_one(kernel, x[:50]) == [2] * 50


def test_a_hook_may_launch_a_kernel_and_serves_only_its_configuration(facts):
    @triton.jit
    def clear(x):
        tl.store(x + tl.arange(0, 128), 0.0, tl.arange(0, 128) < 100)

    def clearing(block):
        return triton.Config({"BLOCK": block}, pre_hook=lambda args: clear[(1,)](args["x"]))

    tilecheck.enable(all_configs=True, keep_going=True)
    x = torch.full([100], 5.0, device="cuda")
    assert add_one(tuned([clearing(16), 8, clearing(32)]), x) == [1] * 100
    assert verdicts_in(facts) == {"16": "ran", "8": "disagree", "32": "ran"}


def test_a_tuner_with_its_own_run_and_a_full_cache(facts):
    class Remembering(triton.runtime.Autotuner):
        def run(self, *args, **kwargs):
            return self.fn.run(*args, **kwargs, **self.cache["always"].all_kwargs())

    configs = [triton.Config({"BLOCK": block}) for block in (64, 16, 32)]
    kernel = Remembering(increment, increment.arg_names, configs, [], None, None)
    kernel.cache["always"] = configs[0]
    tilecheck.enable(all_configs=True, keep_going=True)
    assert add_one(kernel) == [1] * 100
    assert verdicts_in(facts) == {"64": "disagree", "16": "ran", "32": "ran"}


@asks_for_target
def test_each_target_has_its_own_ir_and_options(facts):
    @triton.jit
    def fill(x):
        tl.store(x + tl.arange(0, 8) + (1 if target_info.is_hip() else 0), 1.0)

    tilecheck.enable(target=["cuda:90", "cuda:80", "hip:gfx942"], keep_going=True)
    x = torch.zeros(8, device="cuda")
    fill[(1,)](x, maxnreg=64, enable_fp_fusion=False)
    assert x.tolist() == [1] * 8
    cells = {target: cell for (_, target), cell in cells_in(facts).items()}
    assert [cell.verdict for cell in cells.values()] == ["ran", "ran", "undefined"]
    case = Path(cells["hip:gfx942"].case)
    stated = json.loads((case / "case.json").read_text())
    assert stated["target"] == "hip:gfx942"
    # AMD's default is two stages, and it has no `maxnreg`.
    assert stated["options"] == {"num_warps": 4, "num_stages": 2, "enable_fp_fusion": False}
    assert "tt.pointer_range" in (case / "kernel.ttir").read_text()


@asks_for_target
def test_a_target_that_computes_something_else_disagrees(facts):
    @triton.jit
    def fill(x):
        tl.store(x, 1.0 if target_info.cuda_capability_geq(8, 9) else 2.0)

    tilecheck.enable(target=["cuda:90", "cuda:80", "cuda:100"])
    with pytest.raises(tilecheck.MismatchError):
        fill[(1,)](torch.zeros(1, device="cuda"))
    assert [c.target for c in cells_in(facts).values() if c.is_bad] == ["cuda:80"]


@asks_for_target
def test_a_configuration_that_only_the_second_target_compiles(facts):
    @triton.autotune([triton.Config({"N": n}) for n in (16, 8)], key=[])
    @triton.jit
    def fill(x, N: tl.constexpr):
        tl.static_assert(N == 8 or target_info.is_hip())
        tl.store(x + tl.arange(0, N), 1.0)

    tilecheck.enable(all_configs=True, target=BOTH, keep_going=True)
    fill[(1,)](torch.zeros(8, device="cuda"))
    assert verdicts_in(facts) == {"16": "unfit", "8": "ran"}
    assert verdicts_in(facts, "hip:gfx942") == {"16": "undefined", "8": "ran"}
    with pytest.raises(triton.CompilationError):
        fill.fn[(1,)](torch.zeros(16, device="cuda"), N=16, num_warps=4, num_ctas=1, num_stages=3)


def test_without_all_configs_each_target_takes_the_first_that_fits(facts):
    tilecheck.enable(target=BOTH)
    # A warp has 64 lanes on AMD.
    assert add_one(tuned([triton.Config({"BLOCK": 8}, num_warps=32), 16, 64])) == [1] * 100
    assert verdicts_in(facts) == {"8": "ran"}
    assert verdicts_in(facts, "hip:gfx942") == {"8": "unfit", "16": "ran"}


@triton.jit
def square(x, out, N: tl.constexpr):
    at = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    tile = tl.load(x + at)
    tl.store(out + at, tl.dot(tile, tile))


def test_tf32_is_no_disagreement_between_vendors(facts):
    tilecheck.enable(target=BOTH)
    x = torch.randn(32, 32, device="cuda")
    square[(1,)](x, torch.empty_like(x), 32)
    assert [cell.verdict for cell in cells_in(facts).values()] == ["ran", "ran"]


def test_configurations_may_round_to_tf32_at_other_scales(facts):
    @triton.autotune([triton.Config({"SCALE": scale}) for scale in (1.0, 1.3, 1.7)], key=[])
    @triton.jit
    def scaled(x, out, SCALE: tl.constexpr):
        at = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
        tile = tl.load(x + at)
        tl.store(out + at, tl.dot(tile * SCALE, tile) / SCALE)

    tilecheck.enable(all_configs=True)
    x = torch.randn(32, 32, device="cuda", generator=torch.Generator("cuda").manual_seed(0))
    scaled[(1,)](x, torch.empty_like(x))
    assert list(verdicts_in(facts).values()) == ["ran"] * 3


def test_a_kernel_that_needs_too_much_shared_memory_on_one_target(facts):
    @triton.jit
    def products(x, out, trips, K: tl.constexpr):
        rows, inner = tl.arange(0, 64), tl.arange(0, K)
        total = tl.zeros([64, 64], tl.float32)
        for trip in range(trips):
            left = tl.load(x + trip * K + rows[:, None] * K + inner[None, :])
            right = tl.load(x + trip * K + inner[:, None] * 64 + rows[None, :])
            total += tl.dot(left, right)
        tl.store(out + rows[:, None] * 64 + rows[None, :], total)

    # Its stages take over 128 KiB. The first GPU has 227, and the second 99.
    tilecheck.enable(against="passes", target=["cuda:90", "cuda:86"])
    x, out = torch.ones(66 * 128, device="cuda").half(), torch.zeros(64, 64, device="cuda")
    with pytest.raises(tilecheck.InconclusiveError, match="shared memory, but cuda:86 has"):
        products[(1,)](x, out, 2, 128, num_stages=6)
    assert [(c.verdict, c.is_bad) for c in cells_in(facts).values()] == [
        ("agree", False),
        ("unfit", True),
    ]


def test_each_vendors_code_is_emulated(facts):
    tilecheck.enable(all_configs=True, against="emulator", target=BOTH)
    add_one(tuned([16, 32]))
    assert verdicts_in(facts) == verdicts_in(facts, "hip:gfx942") == {"16": "agree", "32": "agree"}


def test_a_target_without_an_emulator_never_agrees(facts):
    tilecheck.enable(all_configs=True, against="emulator", target=["cuda:90", "hip:gfx90a"])
    kernel = tuned([16, 32])
    with pytest.warns(tilecheck.KernelWarning, match="not checked on hip:gfx90a"):
        add_one(kernel)
        add_one(kernel)
    on_amd = [c.verdict for c in facts if isinstance(c, Cell) and c.target == "hip:gfx90a"]
    assert on_amd == ["inconclusive"] * 4
    assert Counter(checks_in(facts)) == {"agree": 2, "repeat": 2, "inconclusive": 4}
    tilecheck.enable(all_configs=True, against="emulator", strict=True)
    with pytest.raises(tilecheck.InconclusiveError, match="not emulated"):
        add_one(kernel)


def test_a_kernel_prints_once(facts, capsys):
    @triton.jit
    def greet(x):
        tl.device_print("hello", tl.load(x))

    tilecheck.enable(target=BOTH)
    greet[(1,)](torch.zeros(1, device="cuda"))
    assert capsys.readouterr().out.count("hello") == 1


@pytest.mark.parametrize("all_configs", [False, True])
def test_tensors_that_are_too_large_to_copy(all_configs, facts, monkeypatch):
    monkeypatch.setattr(_checked, "MEMORY", 3000)
    monkeypatch.setattr("tilecheck._arrays.Buffer.read", None)
    tilecheck.enable(all_configs=all_configs, against="passes")
    with pytest.warns(tilecheck.KernelWarning, match="not checked.*of the memory"):
        assert add_one(tuned([4, 16])) == [1] * 100
    assert set(checks_in(facts)) == {"inconclusive"}


@triton.jit
def swap(x, out, flag, MERGES: tl.constexpr):
    # Triton 3.6 moves the load below the store when it merges it with the choice.
    index, chosen = tl.arange(0, 128), flag > 0
    old = tl.load(x + index, chosen, 0.0) if MERGES else tl.load(x + index)
    tl.store(x + index, 7.0)
    tl.store(out + index, old if chosen else tl.full([128], -1.0, tl.float32))


@needs_the_bug
def test_a_cell_that_the_compiler_gets_wrong(facts, command):
    tilecheck.enable(all_configs=True, against="emulator", keep_going=True)
    kernel = triton.autotune([triton.Config({"MERGES": m}) for m in (1, 0)], key=[])(swap)
    for _ in range(2):
        facts.clear()
        out = torch.zeros(128, device="cuda")
        kernel[(1,)](torch.ones(128, device="cuda"), out, 2)
        assert out.tolist() == [1] * 128
        assert cells_in(facts)["1", "cuda:90"].is_deferred
    assert verdicts_in(facts) == {"1": "mismatch", "0": "repeat"}
    assert again(command, cells_in(facts)["1", "cuda:90"])["pass"] == "triton-combine"


def test_inductors_configurations(facts):
    from torch._inductor.async_compile import AsyncCompile

    source = """
        import triton
        import triton.language as tl
        from torch._inductor.runtime import triton_heuristics
        from torch._inductor.runtime.hints import DeviceProperties

        @triton_heuristics.user_autotune(
            configs=[{"XBLOCK": n, "num_warps": 1, "num_stages": 1} for n in (64, 3, 128, 16, 32)],
            filename=__file__,
            triton_meta={
                "signature": {"x": "*fp32", "xnumel": "i32", "XBLOCK": "constexpr"},
                "device": DeviceProperties("cuda", 0, 132, 90, 9, 65536, 2048, warp_size=32),
                "constants": {}, "configs": [{(0,): [["tt.divisibility", 16]]}]},
            inductor_meta={"grid_type": "Grid1D", "kernel_name": "step"})
        @triton.jit
        def step(x, xnumel, XBLOCK: tl.constexpr):
            index = tl.program_id(0) * XBLOCK + tl.arange(0, 32 if XBLOCK == 64 else XBLOCK)
            inside = None if XBLOCK == 128 else index < xnumel
            tl.store(x + index, tl.load(x + index, inside) + 1, inside)
    """
    tilecheck.enable(all_configs=True, against="passes", target=BOTH, keep_going=True)
    compiler = AsyncCompile()
    scope = {"step": compiler.triton("step", textwrap.dedent(source), device_str="cuda")}
    compiler.wait(scope)
    x = torch.zeros(100, device="cuda")
    scope["step"].run(x, 100, stream=0)
    assert x.tolist() == [1] * 100
    wanted = {"64": "disagree", "3": "error", "128": "undefined", "16": "agree", "32": "agree"}
    assert verdicts_in(facts) == verdicts_in(facts, "hip:gfx942") == wanted


@triton.jit
def copy(x, out, offsets, scale, n):
    index = tl.arange(0, 8)
    value = tl.load(x + tl.load(offsets) + index, index < n)
    tl.store(out + index, value * scale, index < n)


def test_what_makes_a_launch_a_repeat(facts):
    def check(x=None, out=None, offset=0, scale=2.0, n=8, grid=1, **options):
        x = torch.rand(32, device="cuda") if x is None else x
        out = torch.rand(32, device="cuda") if out is None else out
        wanted = x[offset : offset + n] * scale
        copy[(grid,)](x, out, torch.tensor([offset], device="cuda"), scale, n, **options)
        assert torch.equal(out[:n], wanted)
        return checks_in(facts)[-1]

    tilecheck.enable(against="passes", check_races=False)
    both = torch.rand(32, device="cuda")
    assert check() == "agree"
    assert check() == check(scale=3.0) == check(x=both[4:]) == "repeat"
    assert check(n=7) == check(offset=2) == check(grid=2) == check(num_warps=1) == "agree"
    assert check(x=both[1:]) == check(x=both[2:]) == check(x=both[:16].clone()) == "agree"
    assert check(x=both, out=both) == check(x=both, out=both[8:]) == "agree"
    tilecheck.enable(against="emulator")
    assert check() == "agree"
    tilecheck.enable(against="passes", check_repeats=True)
    assert check() == check() == "agree"


def test_integers_count_if_they_are_updated_in_place_but_not_in_an_output(facts):
    @triton.jit
    def double(x, out):
        tl.store(out + tl.arange(0, 8), tl.load(x + tl.arange(0, 8)) * 2)

    tilecheck.enable(against="passes")
    x = torch.arange(8, device="cuda")
    for junk in (3, 4):
        double[(1,)](x, torch.full_like(x, junk))
    for _ in range(2):
        double[(1,)](x, x)
    assert checks_in(facts) == ["agree", "repeat", "agree", "agree"]


@needs_the_bug
def test_a_float_that_chooses_a_branch_makes_another_launch(facts):
    @triton.jit
    def guarded(x, out, flag, level):
        if level > 2:
            swap(x, out, flag, True)
        else:
            tl.store(out + tl.arange(0, 128), level)

    tilecheck.enable(against="passes")
    guarded[(1,)](torch.ones(128, device="cuda"), torch.zeros(128, device="cuda"), 2, 1.0)
    with pytest.raises(tilecheck.MismatchError):
        guarded[(1,)](torch.ones(128, device="cuda"), torch.zeros(128, device="cuda"), 2, 3.0)


def test_the_interpreter_checks_a_repeat(facts):
    tilecheck.enable(against="passes", check_nan=True)
    x, offsets = torch.full([8], 1e30, device="cuda"), torch.tensor([0], device="cuda")
    copy[(1,)](x, torch.empty_like(x), offsets, 1.0, 8)
    with pytest.raises(tilecheck.UndefinedError):
        copy[(1,)](x, torch.empty_like(x), offsets, 1e30, 8)


@needs_the_bug
def test_a_workspace_does_not_hide_an_output_in_its_allocation(facts):
    tilecheck.enable(against="passes", scratch=["x"])
    pool = torch.ones(256, device="cuda")
    with pytest.raises(tilecheck.MismatchError):
        swap[(1,)](pool[:128], pool[128:], 2, True)


@needs_the_bug
def test_a_repeat_of_a_mismatch_fails_though_its_floats_hide_it(facts):
    @triton.jit
    def guarded(x, out, flag, level):
        if tl.load(level) == 0.123:
            swap(x, out, flag, True)
        else:
            tl.store(out + tl.arange(0, 128), tl.load(x + tl.arange(0, 128)))

    tilecheck.enable(against="passes")
    for level in (0.123, 1.0):
        x, out = torch.ones(128, device="cuda"), torch.zeros(128, device="cuda")
        with pytest.raises(tilecheck.MismatchError):
            guarded[(1,)](x, out, 2, torch.tensor([level], device="cuda"))


def test_a_long_table_folds_its_good_rows():
    cells = [Cell("k", "k.py:1", f"N: {n}", "cuda:90", "agree") for n in range(40)]
    cells.append(Cell("k", "k.py:1", "N: 30", "cuda:90", "crash", True, message="it hangs"))
    lines = [line.split() for line in table_lines(Counter(cells), [])]
    assert lines[2:4] == [["k", "CRASH", "N:", "30"], ["k", "agree", "39", "configurations"]]


SCRIPT = """
    import sys, torch, triton, triton.language as tl

    @triton.autotune([triton.Config({"BLOCK": block}) for block in (128, 16, 32)], key=[])
    @triton.jit
    def fill(x, BLOCK: tl.constexpr):
        tl.store(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 1.0)

    def total(n):
        x = torch.zeros(n, device="cuda")
        fill[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x)
        return int(x.sum())
"""


def test_a_script_runs_to_its_end_and_then_fails(python, tmp_path):
    script = (
        SCRIPT
        + """
    print(total(32), total(128))
    sys.exit(0)
    """
    )
    flags = ["--all-configs", "--target=cuda:80", "--target=hip:gfx942", "--summary-json=s.json"]
    done = python(script, "-m", "tilecheck", *flags, "script.py")
    assert (done.returncode, done.stdout) == (3, "32 128\n")
    assert "fill    UNDEFINED  UNDEFINED   BLOCK: 128" in done.stderr
    table = json.loads((tmp_path / "s.json").read_text())["table"]
    assert [cell["bad"] for cell in table] == [True] * 2 + [False] * 4
    assert table[0]["launches"] == {"undefined": 1, "ran": 1}
    assert os.path.isfile(f"{table[0]['case']}/case.json")


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_pytest_fails_the_tests_with_bad_cells(workers, python, tmp_path):
    script = (
        SCRIPT
        + """
    import pytest

    @pytest.mark.parametrize("n", [32, 128, 32])
    def test_fill(n):
        assert total(n) == n

    @pytest.mark.xfail(strict=True)
    def test_known():
        assert total(64) == 64
    """
    )
    flags = ["--tilecheck-all-configs", "--tilecheck-summary-json=s.json", workers]
    done = python(script, "-m", "pytest", *flags, "script.py")
    assert done.returncode == 1
    summary = json.loads((tmp_path / "s.json").read_text())
    outcomes = [test["outcome"] for test in summary["tests"].values()]
    assert outcomes == ["passed", "failed", "failed", "xfailed"]
    assert summary["table"][0]["launches"] == {"undefined": 3, "ran": 1}
    assert [sum(cell["launches"].values()) for cell in summary["table"]] == [4] * 3


def test_a_bad_cell_outside_any_test_fails_pytest(python):
    script = (
        SCRIPT
        + """
    total(32)

    def test_nothing():
        pass
    """
    )
    done = python(script, "-m", "pytest", "--tilecheck-all-configs", "script.py")
    assert (done.returncode, "1 passed" in done.stdout) == (1, True)


def test_a_gpu_of_another_target_checks_nothing(python, tmp_path, monkeypatch):
    mock = Path(_command.PROGRAM).resolve().parents[1] / "tests/unit/compiler/libMockCuda.so"
    if not mock.exists():
        pytest.skip("the mock driver is built with the unit tests")
    monkeypatch.setenv("TILECHECK_CUDA_LIBRARY", str(mock))
    flags = ["--against=gpu", "--target=cuda:100", "--target=hip:gfx942", "--summary-json=s.json"]
    done = python(SCRIPT + "    total(128)", "-m", "tilecheck", *flags, "script.py")
    table = json.loads((tmp_path / "s.json").read_text())["table"]
    assert (done.returncode, [cell["verdict"] for cell in table]) == (0, ["inconclusive"] * 2)
    assert "the GPU here is cuda:90" in done.stderr

    monkeypatch.setenv("MOCK_NO_GPU", "1")
    done = python(SCRIPT + "    total(128)", "-m", "tilecheck", *flags, "script.py")
    assert (done.returncode, "there is no GPU" in done.stderr) == (2, True)
