"""Gluon kernels that Triton 3.6 and every later release compile. Each function launches one, and
holds its result against PyTorch's. As a script, it calls the functions that it is given."""

import sys

import torch
import triton
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import blackwell, hopper
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia import hopper as host

tma_load = getattr(tma, "async_load", None) or tma.async_copy_global_to_shared
tma_store = getattr(tma, "async_store", None) or tma.async_copy_shared_to_global


def lanes():
    return triton.runtime.driver.active.get_current_target().warp_size


def by_rows():
    return gl.BlockedLayout([1, 2], [lanes() // 8, 8], [4, 1], [1, 0])


def small_numbers(*shape, dtype=torch.float16):
    """Their products and sums are exact."""
    return torch.randint(-4, 5, shape, device="cuda").to(dtype)


@gluon.jit
def offsets(rows: gl.constexpr, columns: gl.constexpr, layout: gl.constexpr):
    row = gl.arange(0, rows, gl.SliceLayout(1, layout))
    column = gl.arange(0, columns, gl.SliceLayout(0, layout))
    return row[:, None] * columns + column[None, :]


@gluon.jit
def skew_kernel(x, out, layout: gl.constexpr):
    at = offsets(32, 32, layout)
    tile = gl.load(x + at)
    plain: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [1, 0])
    staged = gl.allocate_shared_memory(gl.float32, [32, 32], plain, tile)
    gl.store(out + at, tile - staged.permute([1, 0]).load(layout))


def skew():
    x, out = torch.randn(32, 32, device="cuda"), torch.zeros(32, 32, device="cuda")
    compiled = skew_kernel[(1,)](x, out, by_rows())
    assert torch.equal(out, x - x.T)
    return compiled


@gluon.jit
def automatic_kernel(x, out, layout: gl.constexpr):
    at = gl.arange(0, 256)
    gl.store(out + at, gl.set_auto_layout(gl.load(x + 255 - at) - at, layout))


def automatic():
    x, out = torch.randn(256, device="cuda"), torch.zeros(256, device="cuda")
    automatic_kernel[(1,)](x, out, gl.BlockedLayout([1], [lanes()], [4], [0]))
    assert torch.equal(out, x.flip(0) - torch.arange(256, device="cuda"))


@gluon.jit
def fetch(descriptor, corner):
    tile = gl.allocate_shared_memory(
        descriptor.dtype, descriptor.block_type.shape, descriptor.layout
    )
    barrier = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(barrier, count=1)
    mbarrier.expect(barrier, descriptor.block_type.nbytes)
    tma_load(descriptor, corner, barrier, tile)
    mbarrier.wait(barrier, 0)
    mbarrier.invalidate(barrier)
    return tile


def described(tensor, block):
    layout = gl.NVMMASharedLayout.get_default_for(block, gl.float16)
    return host.TensorDescriptor.from_tensor(tensor, block, layout)


@gluon.jit
def wgmma_kernel(a, b, out):
    layout: gl.constexpr = gl.NVMMADistributedLayout([3, 0], [4, 1], [16, 32, 16])
    zeros = gl.zeros([64, 32], gl.float32, layout)
    product = hopper.warpgroup_mma(fetch(a, [0, 0]), fetch(b, [0, 0]), zeros, is_async=True)
    gl.store(out + offsets(64, 32, layout), hopper.warpgroup_mma_wait(0, deps=[product]))


def wgmma():
    """The blocks are deeper than the matrices, and have different swizzles."""
    a, b, out = small_numbers(64, 48), small_numbers(48, 32), torch.zeros(64, 32, device="cuda")
    wgmma_kernel[(1,)](described(a, [64, 64]), described(b, [64, 32]), out)
    assert torch.equal(out, a.float() @ b.float())


@gluon.jit
def scratch_kernel(x, out, layout: gl.constexpr):
    source = tma.make_tensor_descriptor(x, [32, 64], [64, 1], [16, 64], layout)
    target = tma.make_tensor_descriptor(out, [32, 64], [64, 1], [16, 64], layout)
    row = 16 * gl.program_id(0)
    tma_store(target, [16 - row, 0], fetch(source, [row, 0]))
    tma.store_wait(0)


def scratch():
    """Descriptors that a kernel makes lie in the scratch memory of its launch."""
    x, out = small_numbers(32, 64), small_numbers(32, 64)
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.uint8, device="cuda"))
    scratch_kernel[(2,)](x, out, gl.NVMMASharedLayout.get_default_for([16, 64], gl.float16))
    assert torch.equal(out, x.roll(16, 0))


@gluon.jit
def im2col_kernel(images, out, layout: gl.constexpr):
    tile = gl.allocate_shared_memory(gl.float16, [32, 16], images.layout)
    barrier = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(barrier, count=1)
    mbarrier.expect(barrier, images.block_type.nbytes)
    tma.async_load_im2col(images, [0, -1, 0, 0], [0, 1], barrier, tile)
    mbarrier.wait(barrier, 0)
    gl.store(out + offsets(32, 16, layout), tile.load(layout))


def im2col():
    """What the tap (0, 1) of a 3 x 2 filter meets, with a row of padding and every other column.
    Triton 3.6 has no such descriptors."""
    x, out = small_numbers(2, 4, 8, 16), small_numbers(32, 16)
    layout = gl.NVMMASharedLayout.get_default_for([32, 16], gl.float16)
    images = host.TensorDescriptorIm2Col.from_tensor(
        x,
        [32, 16],
        layout,
        element_strides=[1, 1, 2, 1],
        pixel_box_lower_corner=[-1, 0],
        pixel_box_upper_corner=[-1, -1],
    )
    im2col_kernel[(1,)](images, out, by_rows())
    planes = x.permute(0, 3, 1, 2).float()
    taps = torch.nn.functional.unfold(planes, (3, 2), padding=(1, 0), stride=(1, 2))
    assert torch.equal(out.float(), taps.view(2, 16, 6, 16)[:, :, 1].mT.reshape(32, 16))


def cluster():
    x, out = torch.randn(256, device="cuda"), torch.zeros(256, device="cuda")
    layout = gl.BlockedLayout([1], [32], [4], [0], cga_layout=[[1]])
    automatic_kernel[(1,)](x, out, layout, num_ctas=2)
    assert torch.equal(out, x.flip(0) - torch.arange(256, device="cuda"))


@gluon.jit
def tcgen05_kernel(a, b, out, waits: gl.constexpr):
    columns: gl.constexpr = blackwell.TensorMemoryLayout([128, 32], col_stride=1)
    layout: gl.constexpr = gl.BlockedLayout([1, 32], [32, 1], [4, 1], [0, 1])
    product = blackwell.allocate_tensor_memory(gl.float32, [128, 32], columns)
    barrier = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(barrier, count=1)
    left, right = fetch(a, [0, 0]), fetch(b, [0, 0])
    blackwell.tcgen05_mma(left, right, product, use_acc=False)
    if waits:
        blackwell.tcgen05_commit(barrier)
        mbarrier.wait(barrier, 0, deps=[left, right])
    mbarrier.invalidate(barrier)
    gl.store(out + offsets(128, 32, layout), product.load(layout))


def tcgen05(waits=True):
    a, b, out = small_numbers(128, 64), small_numbers(64, 32), torch.zeros(128, 32, device="cuda")
    tcgen05_kernel[(1,)](described(a, [128, 64]), described(b, [64, 32]), out, waits)
    assert torch.equal(out, a.float() @ b.float())


def tcgen05_without_wait():
    tcgen05(waits=False)


@gluon.jit
def mfma_kernel(a, b, out, rows: gl.constexpr):
    layout: gl.constexpr = gl.amd.AMDMFMALayout(4, [16, 16, 32], True, [2, 2])
    at = offsets(32, 32, rows)
    left = gl.convert_layout(gl.amd.cdna4.buffer_load(a, at), gl.DotOperandLayout(0, layout, 8))
    right = gl.convert_layout(gl.amd.cdna4.buffer_load(b, at), gl.DotOperandLayout(1, layout, 8))
    product = gl.amd.cdna4.mfma(left, right, gl.zeros([32, 32], gl.float32, layout))
    gl.store(out + offsets(32, 32, layout), product)


def mfma():
    a, b, out = small_numbers(32, 32), small_numbers(32, 32), torch.zeros(32, 32, device="cuda")
    mfma_kernel[(1,)](a, b, out, by_rows())
    assert torch.equal(out, a.float() @ b.float())


if __name__ == "__main__":
    for name in sys.argv[1:]:
        torch.manual_seed(0)
        globals()[name]()
