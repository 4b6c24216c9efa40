"""Loads a pickle of lists, dicts, numbers and NumPy arrays, and nothing else.

NumPy's own constructors are never called: given an object dtype, they would take the file's bytes for
pointers. The stand-ins here build each array from a plain dtype, a shape and bytes of the right length.
The unpickler is Python's. Libraries that restrict it only filter names, and would still call those constructors.
"""

import io
import os
import pickle
import re
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.data.importing.limits import MAX_PICKLE_BYTES, MAX_VALUES, require_at_most


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"[biuf][1248]|[US]\d{1,4}", code):
            raise DataError(f"it holds an array of the type '{code[:20]}', and only numbers and text are admitted")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class PickledArray:
    """Stands where the pickle has an array. `numpy.asarray` takes it."""

    def __init__(self, *_: object) -> None:
        self._array: NDArray = np.empty(0)

    def __setstate__(self, state: tuple) -> None:
        _, shape, dtype, fortran, content = state
        self._array = _from_buffer(content, dtype, shape, "F" if fortran else "C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self._array, dtype)


def to_array(value: Any) -> NDArray:
    """A loaded array, number or list. Lists are counted first, since a few that share their parts unfold for ever."""
    waiting, count = [value], 0
    while waiting:
        if isinstance(part := waiting.pop(), list | tuple):
            require_at_most(count := count + len(part), MAX_VALUES, "values or more in one list")
            waiting += part
    return np.asarray(value)


def _from_buffer(content: bytes, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> NDArray:
    return np.frombuffer(content, dtype.dtype).reshape(shape, order=order)


def _from_buffer_checked(content: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str) -> PickledArray:
    # A real array must not reach the unpickler, whose next instruction could set its state.
    array = PickledArray()
    array.__setstate__((1, shape, dtype, order == "F", content))
    return array


_ADMITTED = {
    "numpy.ndarray": PickledArray,
    "numpy.dtype": _Dtype,
    "numpy.core.multiarray._reconstruct": PickledArray,
    "numpy.core.multiarray.scalar": lambda dtype, content: _from_buffer(content, dtype, (), "C").item(),
    "numpy.core.numeric._frombuffer": _from_buffer_checked,
    "collections.OrderedDict": OrderedDict,
    "_codecs.encode": lambda text, _: str.encode(text, "latin1"),  # bytes, in protocol 2
}


class _File(io.BufferedReader):
    """Never sets memory aside for more than the file holds, whatever length a damaged pickle names."""

    size = 0

    def read(self, size: int | None = -1) -> bytes:
        content = super().read(min(size or 0, self.size))
        if len(content) != size:
            raise EOFError("it ends in the middle of a value")
        return content


class _Unpickler(pickle._Unpickler):
    """The Python one. That in C sets gigabytes aside for one damaged index."""

    def find_class(self, module: str, name: str) -> Any:
        try:
            return _ADMITTED[f"{module.replace('numpy._core.', 'numpy.core.')}.{name}"]
        except KeyError:
            asked = f"{module}.{name}"[:80]
            raise DataError(f"it asks for {asked!r}, and only NumPy data is admitted. Nothing of it was run") from None

    def _load_bytearray(self: Any) -> None:
        self.append(self.read(int.from_bytes(self.read(8), "little")))

    dispatch = {**pickle._Unpickler.dispatch, pickle.BYTEARRAY8[0]: _load_bytearray}


def load(path: Path) -> Any:
    """The pickle's content, with a `PickledArray` for each array. Call it inside `blaming`."""
    with _File(io.FileIO(path)) as file:
        file.size = os.fstat(file.fileno()).st_size
        require_at_most(file.size, MAX_PICKLE_BYTES, "bytes")
        try:
            content = _Unpickler(file).load()
        except KeyError as error:
            raise ValueError("it has an instruction that no pickle has") from error
        if file.tell() < file.size:
            raise DataError("more follows its first pickle, and would be lost")
        return content
