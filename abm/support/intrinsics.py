"""What compiled loops need from the processor, and numba and NumPy have no name for."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64
NO_REFERENCE_COUNTS: dict[str, Any] = {"_nrt": False}
"""An option for a function that makes no array. Counting references to those that it is given can
cost more than all its work."""


def aligned_zeros(n: int, kind: np.dtype) -> np.ndarray:
    """An array that starts on a cache line, so that fewer records or vectors straddle two."""
    memory = np.zeros(n * kind.itemsize + CACHE_LINE, np.uint8)
    start = -memory.__array_interface__["data"][0] % CACHE_LINE
    return memory[start : start + n * kind.itemsize].view(kind)


def _ask_for(builder: ir.IRBuilder, address: ir.Value, size: int) -> None:
    """Prefetch an object of some bytes, which may straddle two lines of the cache."""
    int32 = cgutils.int32_t
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for byte in (0, size - 1) if CACHE_LINE % size else (0,):
        target = builder.gep(address, [int32(byte)])
        builder.call(function, [target, int32(0), int32(3), int32(1)])  # read, keep, data


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start to fetch `array[index]` from memory, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        offset = context.cast(builder, arguments[1], index, types.intp)
        address = builder.bitcast(builder.gep(data, [offset]), cgutils.voidptr_t)
        _ask_for(builder, address, context.get_abi_sizeof(context.get_data_type(array.dtype)))

    return types.void(array, index), generate


def _prefetch_bytes(typing_context: Any, address: Any, size: Any) -> Any:
    """Do the same for the bytes at an address. A size that is not written out counts as 1."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        _ask_for(builder, pointer, getattr(size, "literal_value", 0) or 1)

    return types.void(types.int64, size), generate


def _select(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false`, but without a branch that could be mispredicted."""
    kind = typing_context.unify_types(types.unliteral(if_true), types.unliteral(if_false))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(types.boolean, kind, kind), generate


def _opaque(typing_context: Any, condition: Any) -> Any:
    """The same condition, but hidden from the optimiser.

    Given `rare and toss_up`, or `toss_up & rare`, it may branch on the toss-up first. That turns a
    test that is always predicted into one that never is.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = builder.zext(arguments[0], cgutils.int32_t)
        kind = ir.FunctionType(cgutils.int32_t, [cgutils.int32_t])
        hidden = builder.asm(kind, "", "=r,0", [word], side_effect=True)
        return builder.icmp_unsigned("!=", hidden, cgutils.int32_t(0))

    return types.boolean(types.boolean), generate


opaque: Any = intrinsic(_opaque)
prefetch: Any = intrinsic(_prefetch)
prefetch_bytes: Any = intrinsic(prefer_literal=True)(_prefetch_bytes)
select: Any = intrinsic(_select)
