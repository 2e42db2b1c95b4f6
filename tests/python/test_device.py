"""PyTorch's CUDA device. The expected answers are those of PyTorch on a GPU."""

import copy
import gc
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import torch
import triton
import triton.language as tl
from torch.utils.checkpoint import checkpoint

import tilecheck

CUDA = torch.device("cuda:0")


@pytest.mark.parametrize("device", ["cuda", "cuda:0", 0, torch.device("cuda")])
def test_tensors_know_their_device(device):
    x = torch.ones(4, device=device)
    derived = [x, x[1:], x * 2, torch.cat([x, x]), x.new_zeros(2), torch.empty_like(x), x.sort()[1]]
    for tensor in (*derived, copy.deepcopy(x), torch.ones(2).to(device), x.half()):
        assert (tensor.device, tensor.is_cuda, tensor.is_cpu) == (CUDA, True, False)
    for tensor in (torch.ones(2), x.cpu(), x.to("cpu"), torch.ones_like(x, device="cpu")):
        assert (tensor.device.type, tensor.is_cuda) == ("cpu", False)
    assert not torch.empty(4).copy_(x).is_cuda
    assert x.type() == "torch.cuda.FloatTensor"


def test_there_is_one_device():
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.ones(1, device="cuda:1")


@pytest.mark.parametrize(
    "move",
    [
        lambda x: x.cuda(),
        lambda x: x.to("cuda"),
        lambda x: x.to(CUDA, torch.float32, True),
        lambda x: x.to(device="cuda", non_blocking=True),
        lambda x: x.to(torch.ones(1, device="cuda")),
        lambda x: x.type_as(torch.ones(1, device="cuda")),
        lambda x: x.type(torch.cuda.FloatTensor),
        lambda x: torch.as_tensor(x, device="cuda"),
        lambda x: torch.as_tensor(x.numpy(), device="cuda"),
        lambda x: x.pin_memory().cuda(),
    ],
)
def test_a_move_is_a_copy(move):
    host = torch.zeros(3)
    there = move(host)
    back = there.cpu()
    there += 1
    assert there.is_cuda
    assert not host.is_cuda
    assert host.tolist() == back.tolist() == [0, 0, 0]
    assert there.cuda() is there.to("cuda") is there


def test_the_default_device():
    with torch.device("cuda"):
        assert torch.ones(1).is_cuda
        assert torch.nn.Linear(2, 2).weight.is_cuda
    torch.set_default_device("cuda")
    try:
        assert torch.tensor([1]).is_cuda
        assert torch.get_default_device().type == "cuda"
        assert not torch.ones(1, device="cpu").is_cuda
        assert not torch.from_numpy(numpy.ones(1)).is_cuda
    finally:
        torch.set_default_device(None)
    assert not torch.ones(1).is_cuda


def test_generators():
    def draw(seed):
        generator = torch.Generator(device="cuda").manual_seed(seed)
        assert generator.device.type == "cuda"
        return torch.rand(4, device="cuda", generator=generator).tolist()

    assert draw(1) == draw(1) != draw(2)
    assert isinstance(torch.default_generator, torch.Generator)
    assert torch.Generator().device.type == "cpu"
    torch.cuda.manual_seed(3)
    first = torch.rand(4, device="cuda")
    torch.cuda.manual_seed_all(3)
    assert torch.equal(torch.rand(4, device="cuda"), first)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: torch.randn(64, device="cuda"),
        lambda: torch.randperm(64, device="cuda"),
        lambda: torch.dropout(torch.ones(64, device="cuda"), 0.5, True),
    ],
)
def test_the_state_of_a_generator_is_a_seed_and_an_offset(draw):
    torch.manual_seed(7)
    host, first = torch.get_rng_state(), draw()
    state = torch.cuda.get_rng_state()
    seed, offset = state.view(torch.int64).tolist()
    assert seed == 7 and offset > 0 and offset % 4 == 0
    second = draw()
    torch.cuda.set_rng_state(state)
    assert torch.equal(draw(), second) and not torch.equal(first, second)
    assert torch.equal(torch.get_rng_state(), host)


def test_seeded_numbers_are_a_gpus():
    """As an H200 drew them. The first two take more than one round of its grid."""

    def draw(fill, count, dtype=torch.float32):
        torch.manual_seed(11)
        torch.rand(5, device="cuda")
        x = fill(torch.empty(count, dtype=dtype, device="cuda"))
        return x[[0, 1, count // 3, count // 2, -1]].tolist(), torch.cuda.get_rng_state()[8].item()

    uniform = [0.39560613, 0.36845893, 0.35915035, 0.50590277, 0.09968746]
    assert draw(torch.rand_like, 1_200_000) == (pytest.approx(uniform, abs=1e-8), 12)
    normal = [-1.2766628, 0.3435945, -0.4090688, -1.0431719, 0.0673198]
    assert draw(torch.randn_like, 1_200_000) == (pytest.approx(normal, abs=1e-6), 12)
    rounded = [0.88671875, 0.8046875, 1.84375, 1.09375, 1.625]
    assert draw(lambda x: x.uniform_(-0.3, 2.7), 1000, torch.bfloat16) == (rounded, 8)
    whole = [232, 702, 512, 983, 846]
    assert draw(lambda x: x.random_(-3, 1000), 300_000, torch.int64) == (whole, 8)


def test_backward_and_threads_have_the_device():
    seen = []

    class Double(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * 2

        @staticmethod
        def backward(ctx, grad):
            seen.append(grad.device)
            return grad * torch.full((1,), 2.0, device="cuda")

    host = torch.ones(3, requires_grad=True)
    x = host.cuda()
    x.register_hook(lambda grad: seen.append(grad.device))
    Double.apply(x).sum().backward()
    assert seen == [CUDA, CUDA]
    assert (host.grad.tolist(), host.grad.is_cuda) == ([2, 2, 2], False)
    assert ThreadPoolExecutor().submit(lambda: torch.ones(1, device="cuda").is_cuda).result()


def test_a_module_trains_and_is_loaded():
    model = torch.nn.Linear(4, 1).cuda()
    before = model.bias.item()
    with torch.autocast("cuda", dtype=torch.bfloat16):
        y = model(torch.ones(1, 4, device="cuda"))
    assert (y.dtype, y.device) == (torch.bfloat16, CUDA)
    y.backward()
    assert model.weight.grad.is_cuda
    torch.optim.Adam(model.parameters(), lr=1).step()
    assert model.bias.item() == pytest.approx(before - 1)
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    file.seek(0)
    assert torch.load(file, map_location="cuda")["bias"].is_cuda


def test_custom_operators_and_checkpoints():
    @torch.library.custom_op("tilecheck_tests::shift", mutates_args=(), device_types="cuda")
    def shift(x: torch.Tensor) -> torch.Tensor:
        assert x.is_cuda
        return x + torch.ones(1, device="cuda")

    shift.register_kernel("cpu", lambda x: x - 1)
    x = torch.zeros(1, device="cuda")
    assert (shift(x).item(), shift(x).device, shift(x.cpu()).item()) == (1, CUDA, -1)
    checkpoint(torch.sin, x.requires_grad_(), use_reentrant=False).backward()
    assert x.grad == 1


def test_queries_streams_and_events():
    assert torch.cuda.is_available()
    assert (torch.cuda.device_count(), torch.cuda.get_device_capability()) == (1, (9, 0))
    assert torch.get_device_module() is torch.cuda
    assert torch.cuda.utilization() == 0
    driver = triton.runtime.driver.active
    assert driver.get_active_torch_device() == CUDA
    processors = driver.utils.get_device_properties(0)["multiprocessor_count"]
    assert torch.cuda.get_device_properties("cuda").multi_processor_count == processors
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    with torch.cuda.device(0), torch.cuda.stream(side := torch.cuda.Stream()):
        assert torch.cuda.current_stream() == side != torch.cuda.default_stream()
        torch.ones(1, device="cuda").record_stream(side)
        start.record()
        torch.cuda.current_stream().synchronize()
        end.record()
    torch.cuda.synchronize()
    assert torch.cuda.current_stream() == torch.cuda.default_stream()
    assert start.elapsed_time(end) > 0


def test_a_module_goes_where_a_tensor_or_a_number_says():
    half = torch.ones(1, device="cuda").half()
    for args, kwargs in [((half,), {}), ((0, torch.half), {}), ((), {"device": 0})]:
        assert torch.nn.Linear(1, 1).to(*args, **kwargs).weight.device == CUDA
    assert not torch.nn.Linear(1, 1).cuda().to(half.cpu()).weight.is_cuda


def test_a_tensor_is_printed_and_saved_with_its_device():
    x = torch.ones(1, device="cuda")
    assert repr(x) == f"{x}" == "tensor([1.], device='cuda:0')"
    assert (repr(x.cpu()), f"{x[0]} {x[0]:.2f}") == ("tensor([1.])", "1.0 1.00")
    assert pickle.loads(pickle.dumps(x)).is_cuda
    for place, expected in [(None, [True, False]), ("cpu", [False, False])]:
        file = io.BytesIO()
        torch.save([x, x.cpu()], file)
        file.seek(0)
        assert [one.is_cuda for one in torch.load(file, map_location=place)] == expected


@pytest.mark.filterwarnings("ignore:.*Profiler clears events")
def test_the_profiler_times_the_cpu(capfd):
    torch.cuda.profiler.start()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        torch.ones(1, device="cuda")
    assert "aten::ones" in profile.key_averages().table(sort_by="cuda_time_total")
    assert "Failed" not in capfd.readouterr().err


def test_memory_is_counted_and_aligned():
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    x = torch.ones(1000, device="cuda")
    y = (x + 1).sum()
    assert torch.cuda.memory_allocated() - before == 4096 + 512
    assert torch.cuda.max_memory_allocated() - before == 2 * 4096 + 512
    assert all(one.data_ptr() % 512 == 0 and one.data_ptr() >= 2**32 for one in (x, y))


def test_storages_and_pinned_memory():
    x = torch.tensor([1, 2], dtype=torch.uint8, device="cuda")
    storage = x.untyped_storage().resize_(5)
    assert (storage.device, storage.nbytes(), x.tolist()) == (CUDA, 5, [1, 2])
    assert x.clone().untyped_storage().resize_(0).device == CUDA
    assert torch.UntypedStorage([1, 2], device="cuda").cpu().tolist() == [1, 2]
    assert torch.ones(2).pin_memory()[1:].is_pinned() and not torch.ones(2).is_pinned()
    assert torch.from_dlpack(x).device == CUDA
    assert isinstance(torch.cuda.FloatTensor([1, 2]), torch.cuda.FloatTensor)
    assert torch.cuda.LongTensor(2, 3).shape == (2, 3)


@pytest.mark.parametrize("make", [torch.empty, torch.zeros])
def test_a_tensor_larger_than_memory(make):
    @triton.jit
    def bump(table, stride, MENDED: tl.constexpr):
        row = tl.program_id(0).to(tl.int64) if MENDED else tl.program_id(0)
        tl.store(table + row * stride, tl.load(table + row * stride) + 1)

    rows = torch.cuda.get_device_properties().total_memory // 2**32 + 4
    table = make(rows, 2**30, device="cuda")
    table[:, 0] = 4
    bump[(rows,)](table, 2**30, MENDED=True)
    assert table[:, 0].tolist() == [5] * rows
    with pytest.raises(tilecheck.UndefinedError, match="wrapped"):
        bump[(rows,)](table, 2**30, MENDED=False)
    for touch_all in (table.normal_, table.neg, table.clone):
        with pytest.raises(torch.OutOfMemoryError, match="as long as little of it is touched"):
            touch_all()


def test_zeroes_for_a_large_part_of_a_tensor():
    x = torch.ones(2**24, device="cuda")
    x[3:-5].zero_()
    assert x.nonzero().flatten().tolist() == [0, 1, 2, *range(2**24 - 5, 2**24)]
