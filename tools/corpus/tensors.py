"""Input tensors for the corpus, and the safetensors files that hold them."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# By Triton's name: the safetensors dtype, and the NumPy type that holds the values or their bits.
TYPES = {
    "i8": ("I8", "<i1"),
    "i16": ("I16", "<i2"),
    "i32": ("I32", "<i4"),
    "i64": ("I64", "<i8"),
    "u8": ("U8", "<u1"),
    "u32": ("U32", "<u4"),
    "u64": ("U64", "<u8"),
    "fp8e4nv": ("F8_E4M3", "<u1"),
    "fp8e5": ("F8_E5M2", "<u1"),
    "fp16": ("F16", "<f2"),
    "bf16": ("BF16", "<u2"),
    "fp32": ("F32", "<f4"),
    "fp64": ("F64", "<f8"),
}


@dataclass(frozen=True)
class Tensor:
    type: str
    data: NDArray[Any]


def from_bits(type_name: str, bits: ArrayLike) -> Tensor:
    storage = np.dtype(TYPES[type_name][1])
    return Tensor(type_name, np.asarray(bits).astype(f"<u{storage.itemsize}").view(storage))


def from_values(type_name: str, values: ArrayLike) -> Tensor:
    """NumPy has no bf16 or fp8. Values are truncated to bf16, and fp8 is given by its bits."""
    if type_name == "bf16":
        return from_bits(type_name, from_values("fp32", values).data.view("<u4") >> 16)
    assert not type_name.startswith("fp8")
    with np.errstate(over="ignore"):
        return Tensor(type_name, np.asarray(values).astype(TYPES[type_name][1]))


def zeros(type_name: str, *shape: int) -> Tensor:
    return from_bits(type_name, np.zeros(shape))


def output(type_name: str, *shape: int) -> Tensor:
    """Filled with a value that no kernel stores, so that a lost store shows."""
    return from_bits(type_name, np.full(shape, 0x5A5A5A5A5A5A5A5A))


class Draws:
    """Random tensors that depend only on `name`: NumPy has frozen the streams of RandomState."""

    def __init__(self, name: str) -> None:
        self.state = np.random.RandomState(zlib.crc32(name.encode()))

    def normal(self, type_name: str, *shape: int, mean: float = 0) -> Tensor:
        """For fp8, any sign and fraction with a magnitude from 1/8 to 4."""
        if not type_name.startswith("fp8"):
            return from_values(type_name, mean + self.state.standard_normal(shape))
        low, high = (0x20, 0x48) if type_name == "fp8e4nv" else (0x30, 0x44)
        signs = self.state.randint(0, 2, shape) << 7
        return from_bits(type_name, signs | self.state.randint(low, high, shape))

    def integers(self, type_name: str, low: int, high: int, *shape: int) -> Tensor:
        """Whole numbers from `low` to `high`, both included."""
        return from_values(type_name, self.state.randint(low, high + 1, shape))

    def bits(self, type_name: str, *shape: int) -> Tensor:
        return from_bits(type_name, self.state.randint(0, 2**64, shape, dtype=np.uint64))

    def ordinary(self, type_name: str, *shape: int) -> Tensor:
        """Normal floats, or integers from the type's whole range."""
        is_integer = type_name[0] in "iu"
        return self.bits(type_name, *shape) if is_integer else self.normal(type_name, *shape)


def safetensors(tensors: dict[str, Tensor]) -> bytes:
    header, data = {}, b""
    for name, tensor in tensors.items():
        header[name] = {
            "dtype": TYPES[tensor.type][0],
            "shape": tensor.data.shape,
            "data_offsets": [len(data), len(data) + tensor.data.nbytes],
        }
        data += tensor.data.tobytes()
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + data
