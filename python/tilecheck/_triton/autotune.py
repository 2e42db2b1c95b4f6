"""Autotuning without timing: the first configuration that compiles is taken.

On request each of them runs from the same inputs, and their results are compared.
"""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Callable
from typing import Any

import numpy
from triton.runtime.autotuner import Autotuner

from .. import _session
from .._arrays import Buffer
from .._case import Source
from .._errors import Error, MismatchError
from .._kernel import Kernel
from .._launch import Launch

#: How far results may differ, as a share of an element's size plus its buffer's typical size.
#: The coarsest type that the kernel computes in decides.
TOLERANCES = {r"f8E\w+": 2**-2, "bf16": 2**-5, "f16": 2**-8, "f32": 2**-13, "f64": 2**-36}
#: The bits of the fraction, and the exponent's bias.
FLOAT8 = {"F8_E4M3": (3, 7), "F8_E5M2": (2, 15), "F8_E4M3FNUZ": (3, 8), "F8_E5M2FNUZ": (2, 16)}

current = threading.local()


def values_of(dtype: str, contents: bytes) -> Any:
    if dtype in FLOAT8:
        fraction_bits, bias = FLOAT8[dtype]
        bits = numpy.frombuffer(contents, numpy.uint8).astype(numpy.int32)
        exponent, fraction = (bits & 127) >> fraction_bits, bits % 2**fraction_bits
        size = (fraction / 2**fraction_bits + (exponent > 0)) * 2.0 ** (exponent.clip(1) - bias)
        return numpy.where(bits & 128, -size, size)
    width = 1 if dtype == "BOOL" else int(dtype.lstrip("BFIU")) // 8
    kind = "u" if dtype[0] == "B" else dtype[0].lower()
    values = numpy.frombuffer(contents, f"{kind}{width}", len(contents) // width)
    if dtype == "BF16":
        values = (values.astype(numpy.uint32) << 16).view(numpy.float32)
    return values.astype(numpy.float64) if "F" in dtype else values


def differing(first: Any, other: Any, tolerance: float) -> Any:
    """The indexes of the elements that differ by more than rounding explains."""
    differs = first != other
    if first.dtype.kind == "f" and differs.any():
        sizes = numpy.abs(first[numpy.isfinite(first) & (first != 0)])
        typical = numpy.median(sizes) if sizes.size else 0
        is_close = numpy.isclose(other, first, tolerance, tolerance * typical, equal_nan=True)
        differs &= ~is_close
    return numpy.flatnonzero(differs)


class Tuning:
    """One search for a configuration."""

    def __init__(self) -> None:
        self.first: object = None
        self.results: dict[str, Any] = {}
        #: What the configuration under trial may change, with its contents before that.
        self.saved: list[tuple[Buffer, bytes]] = []
        self.tolerance = 0.0

    def time(self, config: object, launch: Callable[[], object]) -> float:
        """Stands for the time of `launch`: the first configuration to get here is the fastest."""
        __tracebackhide__ = True
        is_first = self.first is None
        if not is_first and not _session.settings.all_configs:
            return math.inf
        current.tuning = self
        try:
            launch()
            with numpy.errstate(all="ignore"):
                results = {b.name: values_of(b.dtype, b.read()) for b, _ in self.saved}
        except Error as error:
            error.args = (f"{error}\n  with the configuration {config}",)
            raise
        finally:
            current.tuning = None
            while self.saved:
                buffer, contents = self.saved.pop()
                buffer.write(contents)
        if is_first:
            self.first, self.results = config, results
        else:
            self.compare(config, results)
        return 0.0 if is_first else 1.0

    def compare(self, config: object, results: dict[str, Any]) -> None:
        __tracebackhide__ = True
        for name, values in results.items():
            first = self.results.get(name)
            if first is None or first.shape != values.shape:
                continue
            with numpy.errstate(all="ignore"):
                wrong = differing(first, values, self.tolerance)
            if wrong.size:
                index = wrong[0]
                raise MismatchError(
                    f"two configurations disagree on {wrong.size} of {first.size} elements of "
                    f"{name}\n  {name}[{index}] is {first[index]} with {self.first}\n"
                    f"  {name}[{index}] is {values[index]} with {config}"
                )


def admit(kernel: Kernel, source: Source, launch: Launch) -> bool:
    """Whether a launch is to run. One that only tries a configuration will be undone."""
    tuning: Tuning | None = getattr(current, "tuning", None)
    if tuning is None:
        return True
    if not _session.settings.all_configs:
        return False
    buffers = kernel.reachable(launch)
    tuning.saved += [(buffer, buffer.read()) for buffer in buffers if not buffer.is_read_only]
    for pattern, tolerance in TOLERANCES.items():
        if re.search(rf"[<x ]{pattern}\b", source.text):
            tuning.tolerance = max(tuning.tolerance, tolerance)
    return True


def install() -> None:
    prune, bench = Autotuner.prune_configs, Autotuner._bench

    def start_tuning(tuner: Any, kwargs: Any) -> Any:
        tuner._tilecheck_tuning = Tuning()
        return prune(tuner, kwargs)

    def try_config(tuner: Any, *args: Any, config: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        tuning = tuner._tilecheck_tuning
        tuner.do_bench = lambda launch, **_: [tuning.time(config, launch)] * 3
        return bench(tuner, *args, config=config, **kwargs)

    def without_disk_cache(tuner: Any, key: Any, configs: Any, tune: Callable[[], None]) -> bool:
        tune()
        return False

    Autotuner.prune_configs, Autotuner._bench = start_tuning, try_config
    Autotuner.check_disk_cache = without_disk_cache
