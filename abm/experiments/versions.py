"""The versions of this package and of its libraries, for records and manifests."""

import json
import platform
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path

from abm.experiments.inputs.code import release_hash
from abm.experiments.inputs.libraries import OWN_LIBRARIES
from abm.support.installed import PACKAGE

_PACKAGES = ("opinion-abm", *OWN_LIBRARIES)


@cache
def versions() -> dict[str, str]:
    """Return the versions of Python, of this package and of the libraries that shape its results.

    `source` is a hash of this package's files that compute a run. If the package was installed
    from git or runs from a clone, `commit` is there too, with "-dirty" if files have been edited.
    """
    found = {"python": platform.python_version(), **{n: metadata.version(n) for n in _PACKAGES}}
    commit = _commit_of_clone(PACKAGE) or _commit_of_install()
    return found | ({"commit": commit} if commit else {}) | {"source": release_hash()}


def _commit_of_clone(package: Path) -> str | None:
    if not all((package.parent / name).exists() for name in (".git", "pyproject.toml")):
        return None
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--", "."]
    try:
        status = subprocess.run(command, cwd=package, capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):  # git is missing, or refuses the folder
        return None
    first, *lines = status.stdout.decode(errors="replace").splitlines()
    is_edited = any(not line.startswith("#") for line in lines)
    commit = first.removeprefix("# branch.oid ")
    return f"{commit}-dirty" if is_edited else commit


def _commit_of_install() -> str | None:
    """The commit that pip notes for `pip install git+...` (PEP 610)."""
    origin = json.loads(metadata.distribution("opinion-abm").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
