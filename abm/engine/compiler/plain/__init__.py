"""Functions of Python and NumPy, written out in the plain Python that the translator can read.

Each must give what the real one gives. The translator trusts this code: it checks none of its
indexes, and reports its errors at the line that called it.
"""

from collections.abc import Iterable, MutableSequence

from abm.engine.compiler.values import Value


def is_compiled() -> bool:
    """Return False in Python, and True in compiled code."""
    return False


# The translator carries these out itself, by the methods of the same names in `Containers`.


def append_to_new(items: MutableSequence[Value], value: Value) -> None:
    raise NotImplementedError


def put_in_new(items: MutableSequence[Value], position: int, value: Value) -> None:
    raise NotImplementedError


def append(items: MutableSequence[Value], value: Value) -> None:
    raise NotImplementedError


def remove_at(items: MutableSequence[Value], position: int) -> None:
    raise NotImplementedError


def shorten(items: MutableSequence[Value], length: int) -> None:
    raise NotImplementedError


def limit_of(items: Iterable[Value]) -> int:
    raise NotImplementedError


def put(array: Value, position: int, value: Value) -> None:
    raise NotImplementedError


def as_numpy(value: Value) -> Value:
    raise NotImplementedError


BASICS = (append_to_new, put_in_new, append, remove_at, shorten, limit_of, put, as_numpy)
