"""The installed libraries that some code uses. They are known by their versions."""

import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata

OWN_LIBRARIES = ("mesa", "numpy", "numba", "networkx", "scipy", "pandas", "pyarrow")
"""Those with which this package computes a run and stores it."""

UNSEEN_LIBRARIES = frozenset(
    {"pyarrow", "polars", "duckdb", "h5py", "tables", "netCDF4", "xarray", "lxml", "pyreadstat"}
    | {"geopandas", "fiona", "pyogrio", "rasterio", "osgeo", "mesa_geo", "graph_tool", "networkit"}
    | {"pyreadr", "cv2", "ctypes", "cffi", "rpy2"}
    | {"threading", "concurrent", "multiprocessing", "joblib"}
)
"""These open files without Python's `open`, or in another thread or process, unwatched."""
UNSEEN_FUNCTIONS = frozenset(
    {"read_hdf", "HDFStore", "read_parquet", "read_spss", "mmread"}
    | {"exists", "isfile", "is_file", "isdir", "is_dir"}
    | {"getsize", "getmtime", "st_size", "st_mtime"}
)
"""These do so too, or learn something of a file without opening it."""


def library_versions(modules: Iterable[str]) -> dict[str, str]:
    """Return the versions of the libraries that give these top modules, and of all they need."""
    others = set(modules) - {"abm", *OWN_LIBRARIES, *sys.stdlib_module_names}
    waiting = [name for module in others for name in _libraries_of(module)]
    found = {name: _version_and_needs(name)[0] for name in OWN_LIBRARIES}
    while waiting:
        if (name := waiting.pop().lower()) not in found:
            found[name], needs = _version_and_needs(name)
            waiting += needs
    return dict(sorted(found.items()))


@cache
def _libraries_of(module: str) -> list[str]:
    if _version_and_needs(module)[0]:  # most have their module's name, and the search is slow
        return [module]
    return metadata.packages_distributions().get(module, [])


@cache
def _version_and_needs(name: str) -> tuple[str, list[str]]:
    try:
        library = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return "", []
    needs = [need for need in library.requires or () if not re.search(r"\bextra\b", need)]
    return library.version, [re.split(r"[^\w.-]", need)[0] for need in needs]
