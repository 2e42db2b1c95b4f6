"""What a new process finds: the target's vendor, the device's cache, and several ranks."""

import re

import pytest

ASK = """
    import ctypes, os, torch, triton
    active = [name for name, one in triton.backends.backends.items() if one.driver.is_active()]
    print(active, os.environ["GEMS_VENDOR"], torch.cuda.get_device_name().split()[0])
    print(bool(torch.version.cuda), bool(torch.version.hip))
    if torch.version.hip:
        import amdsmi
        [handle] = amdsmi.amdsmi_get_processor_handles()
        print(amdsmi.amdsmi_get_gpu_asic_info(handle)["target_graphics_version"])
        print(torch.cuda.get_device_properties().warp_size)
    else:
        nvml, handle = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
        major, minor = ctypes.c_int(), ctypes.c_int()
        assert nvml.nvmlInit_v2() == 0
        nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(handle))
        nvml.nvmlDeviceGetCudaComputeCapability(handle, ctypes.byref(major), ctypes.byref(minor))
        print(major.value, minor.value)
"""


@pytest.mark.parametrize(
    "target, said",
    [
        ("cuda:86", "['nvidia'] nvidia NVIDIA\nTrue False\n8 6\n"),
        ("hip:gfx942", "['amd'] amd AMD\nFalse True\ngfx942\n64\n"),
    ],
)
def test_libraries_find_the_targets_vendor(python, target, said):
    done = python(ASK, "-m", "tilecheck", "--target", target, "script.py")
    assert done.stdout == said, done.stderr


@pytest.mark.parametrize("compiler, cause", [("no-such-c++", "cannot run"), ("false", "failed")])
def test_a_compiler_is_needed_only_once(python, monkeypatch, tmp_path, compiler, cause):
    monkeypatch.setenv("CXX", compiler)
    script, words = (
        "import torch; print(torch.ones(1).cuda().device)",
        ["-m", "tilecheck", "script.py"],
    )
    assert python(script, *words).stdout == "cuda:0\n"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    done = python(script, *words)
    assert done.returncode == 2
    assert "needs a C++20 compiler" in done.stderr and cause in done.stderr
    assert not list(tmp_path.glob("tilecheck/*.so"))


def test_enabling_after_pytorch_has_been_used(python):
    script = """
        import torch, torch._dynamo, tilecheck
        torch.ones(1, requires_grad=True).sum().backward()
        torch.manual_seed(5)
        tilecheck.enable()
        x = torch.ones(4, device="cuda", requires_grad=True)
        torch.compile(lambda x: x * x)(x).sum().backward()
        print(x.grad.tolist(), torch.cuda.initial_seed())
    """
    done = python(script, "script.py")
    assert done.stdout == "[2.0, 2.0, 2.0, 2.0] 5\n", done.stderr


def test_ranks_have_a_device_each_and_share_gradients(python):
    script = """
        import os, torch, torch.distributed as dist
        rank = int(os.environ["LOCAL_RANK"])
        torch.cuda.set_device(rank)
        dist.init_process_group("nccl", device_id=torch.device("cuda", rank))
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1).cuda(), [rank])
        model(torch.full((1, 1), 4.0 * rank, device="cuda")).sum().backward()
        parts = [torch.empty(1, device="cuda") for _ in range(2)]
        dist.all_gather(parts, torch.tensor([rank + 5.0]).cuda())
        dist.reduce_scatter_tensor(parts[1], torch.cat(parts) + rank, dist.ReduceOp.MAX)
        dist.barrier()
        grad = model.module.weight.grad
        os.write(1, f"{grad.device} {grad.item()} {torch.cat(parts).tolist()}\\n".encode())
        dist.destroy_process_group()
    """
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    done = python(script, "-m", "tilecheck", *launcher, "--nproc-per-node=2", "script.py")
    expected = [f"cuda:{rank} 2.0 [5.0, {6.0 + rank}]" for rank in range(2)]
    assert sorted(re.findall("cuda.*", done.stdout)) == expected, done.stderr


def test_a_child_shares_the_tensors_that_it_is_sent(python):
    script = """
        def work(rank, part):
            part += 1
            print(part.device)

        if __name__ == "__main__":
            import torch
            whole = torch.zeros(3, device="cuda")
            torch.multiprocessing.spawn(work, [whole[1:]])
            print(whole.tolist())
    """
    done = python(script, "-m", "tilecheck", "script.py")
    assert done.stdout == "cuda:0\n[0.0, 1.0, 1.0]\n", done.stderr
