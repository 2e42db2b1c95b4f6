"""The values of a kernel, as the user of a debugger sees them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy

from .. import _native
from .._arrays import Buffer, dtype_of, width_of
from .._launch import Launch
from .probe import Slot

#: What a lane can be, each a bit. Only what is loaded in the debugger can be outside.
FLAGS = {**_native.TAINTS, "outside": 1 << 15}
#: How many lanes or elements a remark lists.
FEW = 8


def abridged(items: Sequence[object], total: int) -> str:
    return ", ".join([*map(str, items), *["..."] * (total > len(items))])


class Tile(numpy.ndarray[Any, Any]):
    """A read-only copy of a kernel's value. `masked`, `poison`, `unwritten` and `outside` say which
    lanes of it, or of a slice of it, are so."""

    _flags: Any = None
    #: The kernel's type, where NumPy lacks it.
    _narrow = ""
    _truth: Any = bool

    def __getattr__(self, name: str) -> Tile:
        if name not in FLAGS:
            raise AttributeError(f"a tile is a NumPy array here, and has no attribute {name!r}")
        if self._flags is None:
            raise AttributeError(f"only the kernel's own values, and slices, know `{name}`")
        return numpy.asarray(self._flags & FLAGS[name] != 0).view(Tile)

    def __getitem__(self, key: Any) -> Any:
        if self._flags is None:
            return super().__getitem__(key)
        return tile_of(numpy.asarray(self)[key], self._flags[key], self._narrow)

    def _compare(self, other: Any, comparison: Any, truth: Any) -> Any:
        """pdb's `display` asks whether the new value differs from the old, whatever they are."""
        try:
            lanes = numpy.asarray(comparison(numpy.asarray(self), other)).view(Tile)
        except ValueError:  # Their shapes do not broadcast.
            return comparison(self.shape, None)
        lanes._truth = truth
        return lanes

    def __eq__(self, other: Any) -> Any:
        return self._compare(other, operator.eq, numpy.all)

    def __ne__(self, other: Any) -> Any:
        return self._compare(other, operator.ne, numpy.any)

    def __bool__(self) -> bool:
        return bool(self._truth(numpy.asarray(self)))

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(numpy.asarray(self)[()])

    def __round__(self, digits: int | None = None) -> Any:
        return self.round(digits or 0) if self.ndim else round(self.item(), digits)

    def __format__(self, spec: str) -> str:
        if not spec:
            return str(self)
        if not self.ndim:
            return format(self.item(), spec)
        lanes: Any = {"all": lambda lane: format(lane, spec)}
        return numpy.array2string(numpy.asarray(self), formatter=lanes)

    def __str__(self) -> str:
        return str(numpy.asarray(self))

    def __repr__(self) -> str:
        plain = numpy.asarray(self)
        remarks = [self._narrow] if self._narrow else []
        for name in FLAGS if self._flags is not None else ():
            if not len(lanes := numpy.argwhere(getattr(self, name))):
                continue
            is_all = len(lanes) == self.size
            remarks.append(
                name if is_all else f"{name}: {abridged(lanes[:FEW].tolist(), len(lanes))}"
            )
        text = repr(plain) if self.ndim else str(plain)
        return f"{text}  # {'; '.join(remarks)}" if remarks else text


def tile_of(numbers: Any, flags: Any, narrow: str = "") -> Tile:
    tile = numpy.asarray(numbers).view(Tile)
    tile._flags, tile._narrow = numpy.asarray(flags), narrow
    tile.flags.writeable = False
    return tile


@functools.cache
def float8_values(dtype: str) -> Any:
    return numpy.array(_native.float8_values(dtype), numpy.float32)


def decode(bits: Any, flags: Any, name: str) -> Tile:
    """`name` is Triton's for the type. float32 holds bf16 and fp8 exactly."""
    dtype = dtype_of(name)
    bits = bits.astype(f"u{width_of(dtype)}")
    if dtype == "BOOL":
        return tile_of(bits != 0, flags)
    if dtype == "BF16":
        widened = numpy.asarray(bits.astype(numpy.uint32) << numpy.uint32(16))
        return tile_of(widened.view(numpy.float32), flags, name)
    if dtype.startswith("F8"):
        return tile_of(float8_values(dtype)[bits], flags, name)
    remark = f"the bits of {name}" if dtype == "U8" and name != "uint8" else ""
    return tile_of(bits.view(f"{dtype[0].lower()}{bits.itemsize}"), flags, remark)


class Memory:
    """The buffers of a launch, at the interpreter's addresses."""

    def __init__(self, launch: Launch, originals: Sequence[Buffer]) -> None:
        self.launch, self.buffers, self.originals = launch, launch.buffers, originals

    def locate(self, addresses: Any) -> tuple[Any, Any]:
        """For each, the nearest buffer or -1, and the bytes from its start."""
        first, spacing = _native.base_of(0), _native.base_of(1) - _native.base_of(0)
        index = (addresses - first + spacing // 2) // spacing
        is_known = (index >= 0) & (index < len(self.buffers))
        offsets = numpy.where(is_known, addresses - first - index * spacing, addresses)
        return numpy.where(is_known, index, -1), offsets

    def read(self, addresses: Any, width: int) -> tuple[Any, Any]:
        """The bits and the flags of what is there now."""
        homes, offsets = self.locate(addresses.reshape(-1))
        bits = numpy.zeros(homes.shape, f"u{width}")
        flags = numpy.full(homes.shape, FLAGS["outside"], numpy.uint16)
        for index, buffer in enumerate(self.buffers):
            inside = (homes == index) & (offsets >= 0) & (offsets + width <= buffer.size)
            if not inside.any():
                continue
            places = offsets[inside][:, None] + numpy.arange(width)
            contents = numpy.frombuffer(buffer.memory(), numpy.uint8)
            bits[inside], flags[inside] = contents[places].view(bits.dtype)[:, 0], 0
            if ledger := self.originals[index].written_bits():
                written = numpy.frombuffer(ledger.memory(), numpy.uint8)[places // 8] >> places % 8
                flags[inside] = numpy.where((written & 1).all(axis=1), 0, FLAGS["unwritten"])
        return bits.reshape(addresses.shape), flags.reshape(addresses.shape)


class Pointer:
    """One pointer, or a tile of them. One pointer is indexed as in C, and a tile by its lanes."""

    # NumPy then leaves `offsets + pointer` to this class.
    __array_ufunc__ = None

    def __init__(self, memory: Memory, addresses: Any, flags: Any, dtype: str) -> None:
        self._memory, self._addresses = memory, numpy.asarray(addresses)
        self._flags = numpy.broadcast_to(flags, self._addresses.shape)
        self._width = width_of(dtype_of(dtype))
        self.dtype, self.shape = dtype, self._addresses.shape

    @property
    def offsets(self) -> Tile:
        """In elements, from the argument that its first lane points into."""
        offsets = self._memory.locate(self._addresses)[1] - self._base()[1]
        return tile_of(offsets // self._width, self._flags)

    def _base(self) -> tuple[str, int]:
        homes, offsets = self._memory.locate(self._addresses)
        if len(numpy.unique(homes)) == 1 and homes.flat[0] >= 0:
            return self._memory.launch.argument_at(int(homes.flat[0]), int(offsets.flat[0]))
        names = numpy.array([*(buffer.name for buffer in self._memory.buffers), "null"])[homes]
        return "null" if (homes < 0).all() else repr(names), 0

    def load(self, mask: Any = True, other: Any = 0) -> Tile:
        """What memory holds there now. It is not an access of the kernel, and is not checked."""
        bits, flags = self._memory.read(self._addresses, self._width)
        tile = decode(bits, flags | self._flags, self.dtype)
        numbers = numpy.where(mask, tile, numpy.asarray(other, tile.dtype))
        return tile_of(numbers, numpy.where(mask, tile._flags, 0), tile._narrow)

    def __add__(self, elements: Any) -> Pointer:
        steps = numpy.asarray(elements).astype(numpy.int64, casting="same_kind") * self._width
        return Pointer(self._memory, self._addresses + steps, self._flags, self.dtype)

    __radd__ = __add__

    def __sub__(self, elements: Any) -> Pointer:
        return self + -numpy.asarray(elements).astype(numpy.int64, casting="same_kind")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return numpy.array(self.offsets, dtype)

    def __len__(self) -> int:
        """For one pointer, the elements from it to the end of its buffer."""
        if self.shape:
            return int(self.shape[0])
        home, offset = map(int, self._memory.locate(self._addresses))
        size = self._memory.buffers[home].size if home >= 0 <= offset else 0
        return max(size - offset, 0) // self._width if size else 0

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if self.shape:
            return Pointer(self._memory, self._addresses[key], self._flags[key], self.dtype)
        if isinstance(key, slice):
            key = numpy.arange(*key.indices(len(self)))
        return (self + key).load()

    def __repr__(self) -> str:
        text = f"{self._base()[0]} + {self.offsets!r}"
        if self.shape or not len(self):
            return text
        return f"{text} -> [{abridged(list(self[:FEW]), len(self))}]"


class Record(SimpleNamespace):
    """A block pointer, a descriptor or an aggregate."""


def value_of(slot: Slot, parts: Sequence[tuple[list[int], bytes, bytes]], memory: Memory) -> object:
    """`parts` has the shape, the bits and the taints of each register."""
    if not parts:
        return Record(computed=False)
    planes = [
        (numpy.frombuffer(bits, "u8").reshape(shape), numpy.frombuffer(flags, "u2").reshape(shape))
        for shape, bits, flags in parts
    ]
    bits, flags = planes[0]
    if not slot.is_pointer:
        return decode(bits, flags, slot.dtype)
    pointer = Pointer(memory, bits.view(numpy.int64), flags, slot.dtype)
    if not slot.block:
        return pointer
    rank, numbers = len(slot.block), tuple(int(bits.view(numpy.int64)) for bits, _ in planes[1:])
    shape, strides, offsets = numbers[:rank], numbers[rank : 2 * rank], numbers[2 * rank :]
    window = Record(base=pointer, shape=shape, strides=strides, block_shape=slot.block)
    if not slot.is_descriptor:
        window.offsets = offsets
    return window
