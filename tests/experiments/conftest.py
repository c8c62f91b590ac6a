from functools import partial

import pytest

import abm


@pytest.fixture
def sweep():
    """A quick sweep in this process."""
    return partial(abm.sweep, rounds=5, jobs=1, progress=False, plot=False)


@pytest.fixture
def snapshot():
    """Every file in a folder, with its bytes and the time of its last change."""
    return lambda folder: {p.name: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.iterdir()}


@pytest.fixture
def club(tmp_path):
    """An edge list and its node table, in a folder of their own."""
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / "edges.csv").write_text("source,target\n007,NA\nNA,=c\n=c,d\nd,007\n007,=c\n")
    (folder / "nodes.csv").write_text("id,party\n007,left\nNA,left\n=c,right\nd,right\n")
    return folder
