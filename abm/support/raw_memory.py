"""Lets compiled code read and write memory by its address, and make lists and arrays there.

numba's own lists and arrays cost some 40 ns each, which is more than most turns. These come from a
*heap* that is simply filled from the front, and emptied again after a turn that kept none of them.
A heap is the address of a few words that describe it, named by the constants below.

Nothing here checks an address. The compiler puts the checks into the code that it generates.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from abm.support.intrinsics import CACHE_LINE
from abm.support.numba_cache import helper, njit

WORD = 8
# A heap: its next free byte, the end of the present chunk, where this turn's objects begin, whether
# they outlive the turn, the latest chunk, and how many more bytes it may take before it is tidied.
TOP, LIMIT, TURN, KEEPS, CHUNK, ALLOWANCE = range(0, 6 * WORD, WORD)
HEAP_WORDS = 6
# A list: the address of its first item, its length, where its room ends and begins, and the
# `maxlen` of a deque, or -1.
DATA, LENGTH, END, BEGIN, MAXLEN = range(0, 5 * WORD, WORD)
LIST_WORDS = 5
_FIRST_CHUNK = 2**16

_malloc: Any = types.ExternalFunction("PyMem_RawMalloc", types.int64(types.int64))
move_bytes: Any = types.ExternalFunction(
    "memmove", types.int64(types.int64, types.int64, types.int64)
)
_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


def _pointer(context: Any, builder: ir.IRBuilder, address: ir.Value, kind: types.Type) -> ir.Value:
    return builder.inttoptr(address, context.get_data_type(kind).as_pointer())


def _loader(kind: types.Type) -> Any:
    def load(typing_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return context.unpack_value(
                builder, kind, _pointer(context, builder, arguments[0], kind)
            )

        return kind(types.int64), generate

    return intrinsic(load)


def _storer(kind: types.Type) -> Any:
    def store(typing_context: Any, address: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            pointer = _pointer(context, builder, arguments[0], kind)
            context.pack_value(builder, kind, arguments[1], pointer)

        return types.void(types.int64, kind), generate

    return intrinsic(store)


def _address_of(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.ptrtoint(data, ir.IntType(64))

    return types.int64(array), generate


load_bool, load_int, load_float = map(_loader, (types.boolean, types.int64, types.float64))
store_bool, store_int, store_float = map(_storer, (types.boolean, types.int64, types.float64))
load_index = _loader(types.uint32)
address_of: Any = intrinsic(_address_of)


@helper(inline=False)
def _add_chunk(heap: int, size: int) -> int:
    """Give the heap a larger chunk of memory. A chunk begins with the last one's address."""
    last = load_int(heap + CHUNK)
    size = 2 * size + min(2 * (load_int(heap + LIMIT) - last), 2**26) + _FIRST_CHUNK
    chunk = _malloc(size)
    if chunk == 0:
        raise MemoryError("the agents' lists and arrays do not fit in memory")
    store_int(chunk, last)
    store_int(heap + CHUNK, chunk)
    store_int(heap + LIMIT, chunk + size)
    store_int(heap + KEEPS, 1)
    store_int(heap + ALLOWANCE, load_int(heap + ALLOWANCE) - size)
    return chunk + WORD


@helper
def allocate(heap: int, size: int) -> int:
    """Return the address of so many new bytes, which must be a whole number of words."""
    address = load_int(heap + TOP)
    if address + size > load_int(heap + LIMIT):
        address = _add_chunk(heap, size)
    store_int(heap + TOP, address + size)
    return address


@helper
def begin_turn(heap: int) -> bool:
    """Drop the last turn's objects unless it kept any. Return whether the heap must be tidied."""
    if load_int(heap + KEEPS):
        store_int(heap + TURN, load_int(heap + TOP))
        store_int(heap + KEEPS, 0)
        return load_int(heap + ALLOWANCE) < 0
    store_int(heap + TOP, load_int(heap + TURN))
    return False


@helper
def new_list(heap: int, room: int) -> int:
    """Make an empty list with room for so many bytes."""
    items = allocate(heap, LIST_WORDS * WORD + room)
    data = items + LIST_WORDS * WORD
    store_int(items + DATA, data)
    store_int(items + LENGTH, 0)
    store_int(items + END, data + room)
    store_int(items + BEGIN, data)
    return items


@helper
def keep_for(heap: int, holder: int) -> None:
    """Keep this turn's objects if the memory that now refers to one is older than the turn."""
    if not load_int(heap + TURN) <= holder < load_int(heap + TOP):
        store_int(heap + KEEPS, 1)


@helper(inline=False)
def _make_room(heap: int, items: int, size: int) -> int:
    """Move a list's items to the front of its room, or to a larger one, and return their end."""
    used, begin = load_int(items + LENGTH) * size, load_int(items + BEGIN)
    if 3 * used // 2 + size > load_int(items + END) - begin:
        room = 2 * used + 4 * size
        begin = allocate(heap, room)
        store_int(items + BEGIN, begin)
        store_int(items + END, begin + room)
        keep_for(heap, items)
    move_bytes(begin, load_int(items + DATA), used)
    store_int(items + DATA, begin)
    return begin + used


@helper
def after_last(heap: int, items: int, size: int) -> int:
    """Return the address just after a list's last item, with room for one more of this size."""
    address = load_int(items + DATA) + load_int(items + LENGTH) * size
    return _make_room(heap, items, size) if address + size > load_int(items + END) else address


@helper
def copy_of(heap: int, address: int, size: int) -> int:
    """Copy a few bytes into the heap. It may read on to the end of the last word."""
    copy = allocate(heap, (size + WORD - 1) & -WORD)
    for offset in range(0, size, WORD):
        store_int(copy + offset, load_int(address + offset))
    return copy


@helper
def swap_bytes(first: int, second: int, size: int) -> None:
    for offset in range(0, size, WORD):
        kept = load_int(first + offset)
        store_int(first + offset, load_int(second + offset))
        store_int(second + offset, kept)


@njit(inline="always")
def aligned_ones(rows: int, columns: int) -> np.ndarray:
    """Make a table that starts on a cache line, which numba's own arrays need not.

    A vector that straddles two pages of memory can double the time of a whole loop.
    """
    numbers = np.ones(rows * columns + CACHE_LINE // WORD)
    start = -address_of(numbers) % CACHE_LINE // WORD
    return numbers[start : start + rows * columns].reshape(rows, columns)


@njit(cache=True, nogil=True)
def gather(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the words at several addresses, one stretch after another."""
    words, done = np.empty(counts.sum(), np.int64), 0
    for k in range(len(starts)):
        move_bytes(address_of(words) + done * WORD, starts[k], counts[k] * WORD)
        done += counts[k]
    return words


def empty_heap(heap: np.ndarray, allowance: int) -> None:
    """Free all the memory of the heap whose words are at the start of this array."""
    while chunk := int(heap[CHUNK // WORD]):
        heap[CHUNK // WORD] = ctypes.c_int64.from_address(chunk).value
        _free(chunk)
    heap[:HEAP_WORDS] = 0
    heap[ALLOWANCE // WORD] = allowance
