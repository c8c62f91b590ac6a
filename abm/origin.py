"""Whose code something is. Users' code gets more care than ours, about which more is known."""


def package_of(thing: object) -> str:
    """The top-level package that defines a class or a function, such as "abm" or "mesa"."""
    return str(getattr(thing, "__module__", "")).partition(".")[0]
