"""PyTorch's tracers and compilers on the device. The judge is eager mode."""

import pytest
import torch
import triton
import triton.language as tl
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.testing import assert_close

import tilecheck

pytestmark = pytest.mark.filterwarnings("ignore:TensorFloat32", "ignore::DeprecationWarning")


def test_the_device_after_a_graph_break():
    @torch.compile(backend="eager")
    def lookup(index, table):
        torch._dynamo.graph_break()
        rows = table[index]
        return rows.shape, rows.device, torch.cuda.is_available()

    table = torch.ones(4, 3, device="cuda", requires_grad=True)
    assert lookup(torch.arange(2).cuda(), table) == ((2, 3), torch.device("cuda:0"), True)


def test_an_operator_between_two_graphs_is_not_compiled():
    graphs = []

    @torch.compiler.disable(recursive=False)
    def square(x):
        return x @ x / 2

    @torch.compile(backend=lambda graph, _: graphs.append(graph) or graph)
    def outer(x):
        return square(x + 1) * 3

    assert outer(torch.ones(1, 1, device="cuda").half()) == 6
    assert len(graphs) == 2


def test_a_graph_can_ask_about_the_device():
    @torch.compile(backend="eager", fullgraph=True)
    def shift(x):
        return x + torch.cuda.get_device_properties(x.device).major

    assert shift(torch.zeros(1, device="cuda")) == 9


def test_fake_tensors_and_export():
    with FakeTensorMode():
        fake = torch.empty(2**40, device="cuda")
        assert "aten.sin" in make_fx(torch.sin)(fake).code
        assert fake.sin().is_cuda
    layer, x = nn.Linear(3, 2).cuda(), torch.randn(3, device="cuda")
    assert_close(torch.export.export(layer, (x,)).module()(x), layer(x))


@triton.jit
def halve(x, out):
    index = tl.arange(0, 4)
    tl.store(out + index, tl.load(x + index) / 2)


@pytest.mark.parametrize("is_mended", [False, True])
def test_opcheck(is_mended):
    @torch.library.custom_op(f"tilecheck_tests::halve_{is_mended}", mutates_args=())
    def op(x: torch.Tensor) -> torch.Tensor:
        out = torch.empty_like(x)
        halve[(1,)](x, out if is_mended else x)
        return out.copy_(out if is_mended else x)

    op.register_fake(torch.empty_like)
    op.register_autograd(lambda _, grad: grad / 2)
    x = torch.ones(4, device="cuda", requires_grad=is_mended)
    results = torch.library.opcheck(op, (x,), raise_exception=False)
    assert (set(results.values()) == {"SUCCESS"}) == is_mended


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_inductor_lowers_as_for_a_gpu(mode, tmp_path):
    model = nn.Sequential(nn.Conv2d(64, 64, 3), nn.BatchNorm2d(64), nn.GELU(), nn.LayerNorm(6))
    x, sides = torch.randn(2, 64, 4, 8, device="cuda"), []
    tilecheck.enable(record=tmp_path / "cases")
    for call in (model.cuda(), torch.compile(model, mode=mode)):
        result = call(x)
        sides.append([result, *torch.autograd.grad(result[..., 0].sum(), model[1].parameters())])
    assert_close(*sides, atol=1e-3, rtol=1e-3)
    # For a CPU, Inductor never writes a reduction that keeps a whole row in a block.
    assert any(case.name.startswith("triton_per_") for case in (tmp_path / "cases").iterdir())


def test_inductor_foresees_the_layouts_of_what_it_does_not_lower():
    def mixture(x, weight, index):
        x = x.contiguous(memory_format=torch.channels_last_3d)
        return (
            nn.functional.conv3d(x, weight) + 1,
            torch.linalg.svd(x[0, 0, 0])[2].abs(),
            torch.fft.rfftn(x[0, 0], dim=(0, 1)).real + 1,
            nn.functional.embedding_bag(index, x[0, 0, 0], index[:2]) + 1,
        )

    x, weight = torch.randn(1, 4, 4, 4, 3).cuda(), torch.randn(4, 4, 3, 3, 3).cuda()
    index = torch.tensor([0, 1, 1]).cuda()
    assert_close(torch.compile(mixture)(x, weight, index), mixture(x, weight, index))


def test_flex_attention():
    leaves = [torch.randn(1, 1, 128, 16, device="cuda", requires_grad=True) for _ in range(3)]
    mask = create_block_mask(lambda b, h, row, column: row >= column, 1, 1, 128, 128)
    results = (
        torch.compile(flex_attention)(*leaves, block_mask=mask),
        nn.functional.scaled_dot_product_attention(*leaves, is_causal=True),
    )
    sides = [[one, *torch.autograd.grad(one.square().sum(), leaves)] for one in results]
    assert_close(*sides, atol=1e-4, rtol=1e-4)
