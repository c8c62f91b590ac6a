"""Whatever has happened to the cache of compiled code, a run goes on."""

import os
import subprocess
import sys

import pytest

import abm

RUN = "import abm; print(abm.VoterModel(n=50, rng=1).run(20)['share'].iloc[-1])"
WITH_A_FULL_DISK = (
    "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_IGN);"
    "resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10));"
)


def share_with_cache_in(folder, before=""):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    return float(subprocess.check_output([sys.executable, "-c", before + RUN], env=environment))


@pytest.mark.slow
def test_empty_files_and_a_full_disk(tmp_path):
    expected = abm.VoterModel(n=50, rng=1).run(20)["share"].iloc[-1]
    assert share_with_cache_in(tmp_path / "kept") == expected
    for pattern in ("*.nbi", "*.nbc"):
        files = list((tmp_path / "kept").rglob(pattern))
        for file in files:
            file.write_bytes(b"")
        assert share_with_cache_in(tmp_path / "kept") == expected
        assert any(file.stat().st_size for file in files)  # it has mended them
    if sys.platform != "win32":
        assert share_with_cache_in(tmp_path / "full", WITH_A_FULL_DISK) == expected
