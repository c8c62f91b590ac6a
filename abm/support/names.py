"""Names for columns that would clash with others."""

from collections.abc import Collection, Container


def with_prefix(prefix: str, name: object, taken: Container[object]) -> str:
    """Put a prefix before a name, and do so again for as long as the result is taken."""
    renamed = f"{prefix}{name}"
    return with_prefix(prefix, renamed, taken) if renamed in taken else renamed


def renamed_clashes(prefix: str, names: Collection[str], taken: Collection[str]) -> list[str]:
    """List some names, with a prefix before each that is taken."""
    everything, renamed = {*names, *taken}, []
    for name in names:
        renamed.append(with_prefix(prefix, name, everything) if name in taken else name)
        everything.add(renamed[-1])
    return renamed
