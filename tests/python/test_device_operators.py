"""The device's operators. The judge is the CPU in f64, or mathematics."""

import copy

import pytest
import torch
import triton
import triton.language as tl
from torch import nn
from torch.nn import attention, functional
from torch.testing import assert_close

aten = torch.ops.aten
FUSED = [attention.SDPBackend.FLASH_ATTENTION, attention.SDPBackend.EFFICIENT_ATTENTION]


def since(release):
    return pytest.mark.skipif(torch.__version__ < release, reason=f"it came with PyTorch {release}")


def assert_like_cpu(module, *inputs, **tolerance):
    """Forward and backward."""
    sides = []
    for device, dtype in ("cpu", torch.float64), ("cuda", torch.float32):
        moved = copy.deepcopy(module).to(device, dtype)
        result = moved(
            *(x.to(device, dtype) if x.is_floating_point() else x.to(device) for x in inputs)
        )
        result = result[0] if isinstance(result, tuple) else result
        result.square().sum().backward()
        sides.append([result, *(one.grad.to_dense() for one in moved.parameters())])
    assert all(one.is_cuda for one in sides[1])
    assert_close(*sides, check_device=False, check_dtype=False, atol=1e-4, rtol=1e-4)


@triton.jit
def triple(x, out):
    index = tl.arange(0, 4)
    tl.store(out + index, tl.load(x + index) * 3)


@pytest.mark.parametrize("name", ["neg", "mm", "native_dropout"])
def test_an_override_for_the_cuda_key_runs_while_it_is_registered(name):
    def kernel(x, *_):
        out = torch.empty_like(x)
        triple[(1,)](x, out)
        return (out, x.bool()) if name == "native_dropout" else out

    def call(x):
        others = {"neg": (), "mm": (x,), "native_dropout": (0.0, True)}[name]
        return getattr(aten, name)(x, *others)[0].flatten()[0].item()

    x = torch.ones(2, 2, device="cuda")
    plain = {"neg": -1, "mm": 2, "native_dropout": 1}[name]
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl(name, kernel, "CUDA")
        assert (call(x), call(x.cpu())) == (3, plain)
    assert call(x) == plain


def test_an_override_can_hand_a_copy_on():
    composite = torch.DispatchKeySet(torch.DispatchKey.CompositeExplicitAutograd)
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("copy_", lambda *args: aten.copy_.default.redispatch(composite, *args), "CUDA")
        assert torch.arange(3).cuda().cpu().tolist() == [0, 1, 2]


def test_devices_do_not_mix():
    x, host = torch.ones(3, device="cuda"), torch.ones(3)
    index = torch.tensor([0]).cuda()
    assert [one.is_cuda for one in torch._foreach_add([x, host], 1)] == [True, False]
    for mixed in (
        lambda: x + host,
        lambda: host[index],
        lambda: torch.cat([x, host]),
        lambda: host[0].add_(x[0]),
    ):
        with pytest.raises(RuntimeError, match="same device"):
            mixed()
    with pytest.raises(TypeError, match="cuda:0 device type tensor to numpy"):
        x.numpy()
    assert (x * torch.tensor(2.0))[torch.tensor([0, 2])].tolist() == [2, 2]


def test_results_go_where_out_says():
    x, out = torch.arange(4.0, device="cuda"), torch.empty(0, device="cuda")
    sibling = out.view(-1)
    assert torch.add(x, 1, out=out) is out
    assert (out.tolist(), sibling.untyped_storage().nbytes()) == ([1, 2, 3, 4], 16)
    with pytest.raises(RuntimeError, match="refer to a single memory location"):
        x[1:].add_(x[:-1])
    half = torch.empty(0, device="cuda").half()
    assert torch.mm(x.half()[None], x.half()[:, None], out=half).tolist() == half.tolist() == [[14]]
    with pytest.raises(RuntimeError, match="same dtype"):
        x.half()[None] @ x[:, None]


@pytest.mark.parametrize(
    "module, shape",
    [
        (nn.LSTM(4, 5, 2), (3, 2, 4)),
        (nn.GRU(4, 5, bidirectional=True), (3, 2, 4)),
        (nn.GRU(4, 5, bias=False), (3, 2, 4)),
        (nn.Conv2d(4, 4, 3, groups=4), (2, 4, 6, 6)),
        (nn.ConvTranspose1d(2, 3, 2), (2, 2, 5)),
        (nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 3)), (6, 3)),
        (nn.RMSNorm(8, 1e-5), (3, 8)),
        (nn.TransformerEncoderLayer(8, 2, 8, dropout=0), (5, 2, 8)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_layers_for_which_a_gpu_has_operators_of_its_own(module, shape):
    assert_like_cpu(module, torch.randn(shape))


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_embedding_bags(mode):
    bags = nn.EmbeddingBag(5, 3, mode=mode, padding_idx=None if mode == "sum" else 2)
    assert_like_cpu(bags, torch.tensor([1, 4, 1, 2, 0]), torch.tensor([0, 2, 2]))


def test_sparse_tensors():
    assert_like_cpu(nn.Embedding(5, 3, sparse=True), torch.tensor([1, 4, 1]))
    dense = torch.tensor([[0.0, 2], [3, 0]], device="cuda")
    for sparse in (dense.to_sparse(), dense.to_sparse_csr(), dense.cpu().to_sparse().cuda()):
        sparse *= 2
        assert sparse.is_cuda
        assert (sparse @ dense).tolist() == [[12, 0], [0, 12]]
        assert sparse.cpu().to_dense().tolist() == [[0, 4], [6, 0]]


def test_nested_tensors():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 8, batch_first=True), 1).eval()
    x, padding = torch.randn(2, 3, 8), torch.tensor([[False, False, True], [False] * 3])
    with torch.no_grad():
        expected = encoder(x, src_key_padding_mask=padding)
        actual = encoder.cuda()(x.cuda(), src_key_padding_mask=padding.cuda())
    assert_close(actual.cpu(), expected)


@pytest.mark.parametrize("form", ["plain", "causal", "masked", "grouped"])
def test_attention(form):
    shapes = [(2, 4 if form == "grouped" else 2, 5, 12), (2, 2, 5, 12), (2, 2, 5, 12)]
    inputs, mask = [torch.randn(shape) for shape in shapes], torch.rand(5, 5) < 0.7
    sides = []
    for device, dtype in ("cpu", torch.float64), ("cuda", torch.float32):
        leaves = [x.to(device, dtype).requires_grad_() for x in inputs]
        with attention.sdpa_kernel(FUSED if device == "cuda" else attention.SDPBackend.MATH):
            result = functional.scaled_dot_product_attention(
                *leaves,
                mask.to(device).fill_diagonal_(True) if form == "masked" else None,
                is_causal=form == "causal",
                enable_gqa=form == "grouped",
            )
        sides.append([result, *torch.autograd.grad(result.square().sum(), leaves)])
    assert_close(*sides, check_device=False, check_dtype=False, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("window", [None, 3])
def test_flash_attention_lets_the_last_query_meet_the_last_key(window):
    """Over several blocks of queries, and with the heads third."""
    q, k, v = (torch.randn(2, count, 4, 8).half() for count in (700, 900, 900))
    distance = torch.arange(900) - torch.arange(200, 900)[:, None]
    mask = (distance <= 0) & (distance >= -(window or 900))
    exact = [x.double().requires_grad_() for x in (q, k, v)]
    expected = functional.scaled_dot_product_attention(*(x.transpose(1, 2) for x in exact), mask)
    leaves = [x.cuda().requires_grad_() for x in (q, k, v)]
    actual, *_ = aten._flash_attention_forward(
        *leaves, None, None, 700, 900, 0, True, False, window_size_left=window
    )
    sides = [
        [result, *torch.autograd.grad(result.square().sum(), inputs)]
        for result, inputs in ((actual, leaves), (expected.transpose(1, 2), exact))
    ]
    assert_close(*sides, check_device=False, check_dtype=False, atol=2e-2, rtol=1e-2)


def test_the_convolutions_of_a_gpus_libraries():
    x, weight = torch.randn(2, 3, 6, 6), torch.randn(3, 1, 3, 3)
    expected = functional.conv2d(x, weight, None, 2, 1, 1, 3).cuda()
    x, weight, ones, twos = x.cuda(), weight.cuda(), [1, 1], [2, 2]
    assert_close(aten._conv_depthwise2d(x, weight, [3, 3], None, twos, ones, ones), expected)
    assert_close(
        aten.cudnn_convolution(x, weight, ones, twos, ones, 3, False, False, False), expected
    )


def test_the_batch_norm_of_cudnn():
    leaves = [
        torch.randn(shape, device="cuda", requires_grad=True) for shape in ((4, 3, 2, 2), 3, 3)
    ]
    results = (
        aten.cudnn_batch_norm(*leaves, None, None, True, 0.1, 1e-5)[0],
        functional.batch_norm(leaves[0], None, None, *leaves[1:], training=True),
    )
    assert_close(*([one, *torch.autograd.grad(one.exp().sum(), leaves)] for one in results))


def test_attention_by_the_plain_formula_has_second_derivatives():
    x = torch.randn(1, 1, 4, 8, device="cuda", dtype=torch.float32, requires_grad=True)
    with attention.sdpa_kernel(attention.SDPBackend.MATH):
        result = functional.scaled_dot_product_attention(x, x, x)
    (grad,) = torch.autograd.grad(result.sum(), x, create_graph=True)
    assert torch.autograd.grad(grad.square().sum(), x)[0].any()


def test_attention_keeps_a_nan():
    q, k = torch.randn(2, 1, 1, 9, 16, device="cuda")
    q[0, 0, 2, 0] = torch.nan
    assert functional.scaled_dot_product_attention(q, k, k).isnan().sum() == 16


def test_scalars_are_not_rounded_to_halves():
    one = torch.ones(1, device="cuda", dtype=torch.bfloat16)
    assert (one - 1.003).item() == pytest.approx(-0.003, rel=2**-8)
    assert one.clone().sub_(one, alpha=1.003).item() == pytest.approx(-0.003, rel=2**-8)
    assert (torch.tensor(2.0**17) * (one.half() / 1024)).tolist() == [128]
    assert (one[0] + torch.tensor(1.0, dtype=torch.float64)).dtype == torch.float64


def test_a_number_divides_by_its_reciprocal():
    x = torch.arange(1000.0)
    assert torch.equal((x.cuda() / 448).cpu(), x * (1 / 448)) and not torch.equal(
        x / 448, x * (1 / 448)
    )


def test_batch_norm_of_halves_keeps_its_statistics_in_f32():
    x = (torch.randn(64, 4, device="cuda") + 100).bfloat16()
    norm = nn.BatchNorm1d(4, momentum=1).to(x)
    result = norm(x.requires_grad_())
    assert_close(result, functional.batch_norm(x.float(), None, None, training=True).bfloat16())
    assert_close(norm.running_mean, x.mean(0))
    result.sum().backward()
    assert norm.bias.grad.tolist() == [64] * 4


@since("2.8")
def test_products_with_a_wider_result():
    x, out = torch.full((2, 2), 256.0, device="cuda").half(), torch.ones(2, 2, device="cuda")
    assert torch.mm(x, x, out_dtype=torch.float32)[0, 0] == 2**17
    assert torch.bmm(x[None], x[None], torch.float32).is_cuda
    torch.addmm(out, x, x, out_dtype=torch.float32, beta=3, out=out)
    assert out[0, 0] == 2**17 + 3


def test_a_product_with_a_scale_for_each_row_and_column():
    a = torch.ones(16, 16, device="cuda").to(torch.float8_e4m3fn)
    rows = torch.arange(16.0, device="cuda")[:, None]
    result = torch._scaled_mm(a, a.T, rows, rows.T + 1, out_dtype=torch.float32)
    assert result[2, 3] == 16 * 2 * 4
    # An H200 saturates.
    assert (
        torch._scaled_mm(a, a.T, rows[7, 0] * 9, rows[1, 0], out_dtype=a.dtype).float()[0, 0] == 448
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("rows", [1, 2, 40])
def test_products_of_halves_are_summed_in_f32(dtype, rows):
    """A sum in halves would stop growing at 2,048 or 256."""
    for a in torch.ones(rows, 8192).to("cuda", dtype), torch.ones(8192, rows).to("cuda", dtype).T:
        zero = a.new_zeros(rows, rows)
        for b in a.T, a.T.contiguous():
            results = a @ b, zero.addmm(a, b), a[None] @ b[None], a @ b[:, 0], a[0] @ b[:, 0]
            assert all((result == 8192).all() for result in results)


def test_halves_are_computed_in_f32():
    x, bias = torch.randn(4096, 8, device="cuda").half(), torch.zeros(8, device="cuda").half()
    functional.layer_norm(x, (8,), bias + 1, bias.requires_grad_()).sum().backward()
    assert bias.grad.tolist() == [4096] * 8
    table = torch.zeros(1, 1, device="cuda").bfloat16().requires_grad_()
    functional.embedding(torch.zeros(1024, device="cuda").long(), table).sum().backward()
    table[torch.zeros(1024, device="cuda").long()].sum().backward()
    assert table.grad == 2048
    logits = torch.zeros(4, device="cuda").half().requires_grad_()
    shares = logits.softmax(0, dtype=torch.float32)
    shares[0].backward()
    assert (shares.dtype, logits.grad.tolist()) == (torch.float32, [3 / 16, *[-1 / 16] * 3])


def test_a_histogram_of_integers():
    counts = torch.histc(torch.tensor([0, 2, 2], device="cuda"), 3, 0, 2)
    assert (counts.tolist(), counts.dtype, counts.is_cuda) == ([1, 0, 2], torch.int64, True)


def test_an_operator_that_only_a_gpu_has_is_named():
    with pytest.raises(NotImplementedError, match="_cslt_compress"):
        aten._cslt_compress(torch.ones(64, 64, device="cuda").half())


def test_deterministic_algorithms_fill_what_is_empty():
    torch.use_deterministic_algorithms(True)
    try:
        assert torch.empty(3, device="cuda").isnan().all()
    finally:
        torch.use_deterministic_algorithms(False)
