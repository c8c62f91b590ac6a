"""Names for columns that would clash with others."""

from collections.abc import Container


def with_prefix(prefix: str, name: object, taken: Container[object]) -> str:
    """Put a prefix before a name, and do so again for as long as the result is taken."""
    renamed = f"{prefix}{name}"
    return with_prefix(prefix, renamed, taken) if renamed in taken else renamed
