"""The methods and operators of lists and deques."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

from abm.engine.compiler import plain
from abm.engine.compiler.plain.builtins import Key, all_of, in_order
from abm.engine.compiler.values import Value


def append(items: Value, value: Value) -> None:
    plain.append(items, value)
    if isinstance(items, deque) and 0 <= plain.limit_of(items) < len(items):
        plain.remove_at(items, 0)


def appendleft(items: Value, value: Value) -> None:
    _insert(items, 0, value)
    if 0 <= plain.limit_of(items) < len(items):
        plain.shorten(items, len(items) - 1)


def extend(items: Value, values: Iterable[Value]) -> None:
    for value in values:
        append(items, value)


def insert(items: Value, index: int, value: Value) -> None:
    _insert(items, min(max(index + len(items) if index < 0 else index, 0), len(items)), value)


def _insert(items: Value, position: int, value: Value) -> None:
    plain.append(items, value)
    for k in range(len(items) - 1, position, -1):
        items[k] = items[k - 1]
    items[position] = value


def pop(items: Value, index: int = -1) -> Value:
    position = index + len(items) if index < 0 else index
    if not 0 <= position < len(items):
        raise IndexError("pop from an empty list, or beyond its end")
    value = items[position]
    plain.remove_at(items, position)
    return value


def popleft(items: Value) -> Value:
    return pop(items, 0)


def remove(items: Value, value: Value) -> None:
    plain.remove_at(items, index(items, value))


def index(items: Sequence[Value], value: Value) -> int:
    for k in range(len(items)):
        if items[k] == value:
            return k
    raise ValueError("the value is not in the list")


def count(items: Sequence[Value], value: Value) -> int:
    found = 0
    for item in items:
        found += 1 if item == value else 0
    return found


def clear(items: Value) -> None:
    plain.shorten(items, 0)


def copy(items: Value) -> Value:
    return deque(items, items.maxlen) if isinstance(items, deque) else list(items)


def reverse(items: Value) -> None:
    for k in range(len(items) // 2):
        items[k], items[len(items) - 1 - k] = items[len(items) - 1 - k], items[k]


def sort(items: Value, *, key: Key = None, reverse: bool = False) -> None:
    for k, value in enumerate(in_order(items, key=key, reverse=reverse)):
        items[k] = value


def maxlen(items: Value) -> int | None:
    return None if plain.limit_of(items) < 0 else plain.limit_of(items)


def limit_for(maxlen: int | None) -> int:
    if maxlen is not None and maxlen < 0:
        raise ValueError("maxlen must be non-negative")
    return -1 if maxlen is None else maxlen


def joined(first: Sequence[Value], second: Sequence[Value]) -> list[Value]:
    return [*first, *second]


def repeated(items: Sequence[Value], times: int) -> list[Value]:
    return [item for _ in range(times) for item in items]


def are_equal(first: Sequence[Value], second: Sequence[Value]) -> bool:
    return len(first) == len(second) and all_of(first[k] == second[k] for k in range(len(first)))


def items_at(items: Sequence[Value], positions: Iterable[int]) -> list[Value]:
    return [items[k] for k in positions]


def replace_slice(items: Value, start: int, length: int, values: Iterable[Value]) -> None:
    new, later = list(values), items_at(items, range(start + length, len(items)))
    plain.shorten(items, start)
    extend(items, new)
    extend(items, later)


_CHANGING = (append, extend, pop, remove, clear, reverse)
READING: tuple[Callable[..., Value], ...] = (index, count)
METHODS: dict[type, tuple[Callable[..., Value], ...]] = {
    list: (*READING, *_CHANGING, copy, insert, sort),
    deque: (*READING, *_CHANGING, copy, appendleft, popleft),
}
