"""Libraries that only some experiments need."""

import importlib
from types import ModuleType

from abm.errors import InputError


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional module, or say which of this package's extras installs it.

    `extra` is the name in brackets in `pip install "opinion-abm[dask]"`.
    """
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'this needs {error.name}; install it with pip install "opinion-abm[{extra}]"'
        ) from None
