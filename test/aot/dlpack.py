"""Arrays between NumPy and buffers: python3 -m aot.dlpack LIBWEFT_RUNTIME_SO"""

import ctypes
import sys
from typing import Any

import numpy as np

import tap

RUNTIME = ctypes.PyDLL(sys.argv[1])
POINTER = ctypes.c_void_p
CAPSULE_NAMES = {"dlpack": b"dltensor_versioned", "legacy_dlpack": b"dltensor"}
USED_NAMES = {form: b"used_" + name for form, name in CAPSULE_NAMES.items()}


def call(name: str, result: Any, *arguments: Any) -> Any:
    function = getattr(RUNTIME if name.startswith("wf_") else ctypes.pythonapi, name)
    function.restype = result
    return function(*arguments)


def to_buffer(array: np.ndarray, form: str) -> ctypes.c_void_p:
    capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0) if form == "dlpack" else None))
    tensor = POINTER(call("PyCapsule_GetPointer", POINTER, capsule, CAPSULE_NAMES[form]))
    call("PyCapsule_SetName", ctypes.c_int, capsule, USED_NAMES[form])
    return POINTER(call(f"wf_buffer_from_{form}", POINTER, tensor))


class Exporter:
    def __init__(self, buffer: ctypes.c_void_p, form: str) -> None:
        self.tensor, self.name = POINTER(call(f"wf_buffer_to_{form}", POINTER, buffer)), CAPSULE_NAMES[form]

    def __dlpack__(self, **_: Any) -> Any:
        return call("PyCapsule_New", ctypes.py_object, self.tensor, self.name, None)


def test_arrays_go_there_and_back_without_a_copy() -> None:
    for form in CAPSULE_NAMES:
        for number, kind in enumerate(["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"], 1):
            whole = np.arange(60).astype(kind).reshape(3, 4, 5)
            for array in (whole, whole.T[::-1, 1:], whole[1, 2, 3, ...], whole[:0]):
                buffer = to_buffer(array, form)
                extents = [call("wf_buffer_extent", ctypes.c_int, buffer, d) for d in range(array.ndim)]
                assert call("wf_buffer_type", ctypes.c_int, buffer) == number and extents == list(array.shape[::-1])
                back = np.from_dlpack(Exporter(buffer, form))
                call("wf_buffer_free", None, buffer)
                assert back.dtype == array.dtype and np.array_equal(back, array)
                assert array.size == 0 or (back.ctypes.data, back.strides) == (array.ctypes.data, array.strides)


def test_the_last_view_gives_the_array_back() -> None:
    for form in CAPSULE_NAMES:
        array = np.zeros(4)
        alone = sys.getrefcount(array)
        buffer = to_buffer(array, form)
        back = np.from_dlpack(Exporter(buffer, form))
        call("wf_buffer_free", None, buffer)
        assert sys.getrefcount(array) == alone + 1
        del back
        assert sys.getrefcount(array) == alone


def test_a_refused_array_is_given_back() -> None:
    endless = np.broadcast_to(np.zeros(1), 2**31)
    for array, words in ((np.zeros(2, complex), b"code 5"), (np.zeros([1] * 17), b"17 axes"), (endless, b"extent")):
        before = sys.getrefcount(array)
        assert not to_buffer(array, "dlpack") and words in call("wf_last_error", ctypes.c_char_p)
        assert sys.getrefcount(array) == before


def test_a_read_only_array_stays_so() -> None:
    array = np.arange(4)
    array.flags.writeable = False
    whole, other = to_buffer(array, "dlpack"), to_buffer(np.zeros_like(array), "dlpack")
    view = POINTER(call("wf_buffer_crop", POINTER, whole, 0, 1, 2))
    first = ctypes.byref(ctypes.c_int32(1))
    for name, *rest in (("data",), ("element", first), ("to_legacy_dlpack",)):
        assert not call(f"wf_buffer_{name}", POINTER, view, *rest), name
        assert b"read-only" in call("wf_last_error", ctypes.c_char_p)
    assert call("wf_buffer_copy", ctypes.c_int, view, other) != 0 and list(array) == [0, 1, 2, 3]
    assert call("wf_buffer_copy", ctypes.c_int, other, whole) == 0
    assert call("wf_buffer_const_element", POINTER, view, first) == array[1:].ctypes.data
    assert not np.from_dlpack(Exporter(view, "dlpack")).flags.writeable
    for buffer in (view, whole, other):
        call("wf_buffer_free", None, buffer)


sys.exit(tap.run_tests(globals()))
