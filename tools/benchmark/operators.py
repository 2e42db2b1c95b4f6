"""Counts the entries of PyTorch's OpInfo that give the CPU's results on tilecheck's device.

usage: operators.py [--dtype float32] [--samples N] [NAME...]

An entry passes if, for each of its samples that the CPU takes, the results and the gradients lie on
the device and are close to the CPU's. Of a random or uninitialised result, only the shape and the
type are compared. It needs PyTorch, `expecttest` and `hypothesis`.
"""

from __future__ import annotations

import argparse
import itertools
import sys
import warnings
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
from torch.utils._pytree import tree_flatten, tree_map

import tilecheck


def copy_to(device: str, value: Any) -> Any:
    """Keeps the whole storage, which `as_strided` may reach into."""
    if isinstance(value, torch.device | str) and str(value) == "cpu":
        return device
    if not isinstance(value, torch.Tensor):
        return value
    plain = value.detach()
    if value.layout == torch.strided:
        whole = plain.new_empty(0).set_(plain.untyped_storage()).to(device, copy=True)
        plain = whole.as_strided(value.shape, value.stride(), value.storage_offset())
    return plain.to(device).requires_grad_(value.requires_grad)


def tensors_in(values: Any) -> list[Any]:
    return [value for value in tree_flatten(values)[0] if isinstance(value, torch.Tensor)]


def evaluate(entry: Any, sample: Any, device: str) -> list[Any]:
    """The results, and then the gradients of the operands."""
    given = tree_map(lambda x: copy_to(device, x), (sample.input, sample.args, sample.kwargs))
    first, rest, keywords = given
    if entry.name == "tensor_split":  # A GPU wants its indices on the host.
        rest = sample.args
    results = entry(first, *rest, **keywords)
    outputs = [x for x in tensors_in(sample.output_process_fn_grad(results)) if x.requires_grad]
    inputs = [x for x in tensors_in(given) if x.requires_grad]
    grads: tuple[Any, ...] = ()
    if outputs and inputs:
        dense = [x if x.layout == torch.strided else x.to_dense() for x in outputs]
        loss = sum((x * x.detach().conj()).real.sum() for x in dense)
        grads = torch.autograd.grad(loss, inputs, allow_unused=True)
    return [*tree_flatten(results)[0], *grads]


def generator_states() -> Any:
    return torch.cat([torch.get_rng_state(), torch.cuda.get_rng_state()])


def comparisons(entry: Any, dtype: Any, limit: int) -> Iterator[tuple[Any, list[Any], bool]]:
    """Each sample with the CPU's results, and whether those depend on the seed."""
    has_grads = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cpu")
    for sample in itertools.islice(entry.sample_inputs("cpu", dtype, has_grads), limit):
        state = generator_states()
        try:
            # Entries that draw numbers would hide that, by setting the state and putting it back.
            with (
                mock.patch("torch.manual_seed"),
                mock.patch("torch.set_rng_state"),
                mock.patch("torch.cuda.set_rng_state"),
            ):
                expected = evaluate(entry, sample, "cpu")
        except Exception:
            continue
        yield sample, expected, not torch.equal(state, generator_states())


def check(entry: Any, dtype: Any, limit: int) -> int:
    """Gives the number of samples that were compared."""
    count = 0
    for sample, expected, is_random in comparisons(entry, dtype, limit):
        count += 1
        actual = evaluate(entry, sample, "cuda")
        names_device = any(map(torch.is_tensor, tree_flatten((sample.input, sample.args))[0]))
        if (names_device or "device" in sample.kwargs) and entry.name != "to":
            assert all(x.is_cuda for x in tensors_in(actual)), "a result is not on the device"
        if is_random or "empty" in entry.name:
            forms = [[(x.shape, x.dtype) for x in tensors_in(one)] for one in (actual, expected)]
            assert forms[0] == forms[1], forms
            continue
        for mine, theirs in zip(actual, expected, strict=True):
            torch.testing.assert_close(mine, theirs, equal_nan=True, check_device=False)
    return count


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--samples", type=int, default=sys.maxsize)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    tilecheck.enable()
    warnings.simplefilter("ignore")
    from torch.testing._internal.common_methods_invocations import op_db

    passed = failed = unsampled = 0
    for entry in op_db:
        if options.names and entry.name not in options.names:
            continue
        supported = sorted(entry.supported_dtypes("cpu"), key=str)
        wanted = getattr(torch, options.dtype)
        dtype = wanted if wanted in supported else next(iter(supported), None)
        try:
            count = dtype and check(entry, dtype, options.samples)
        except Exception as error:
            failed += 1
            print(f"{entry.full_name}: {' '.join(str(error).split())[:200]}", flush=True)
        else:
            passed, unsampled = passed + bool(count), unsampled + (not count)
    print(
        f"PyTorch {torch.__version__}: {passed} of {passed + failed} entries pass "
        f"({passed / (passed + failed):.1%}); {unsampled} more have nothing that runs on the CPU"
    )
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
