import threading

import pytest

import abm


def test_a_users_files_are_neither_deleted_nor_overwritten(sweep, tmp_path):
    sweep("silence", out=tmp_path)
    for name in ("plot.png", "agents.csv"):
        (tmp_path / name).write_text("mine")
    sweep("silence", replicates=2, out=tmp_path)
    for option in ("plot", "agents"):
        with pytest.raises(abm.InputError, match=f"did not write .*{option}"):
            sweep("silence", out=tmp_path, **{option: True})
    assert (tmp_path / "plot.png").read_text() == (tmp_path / "agents.csv").read_text() == "mine"


def test_the_only_copy_of_the_runs_is_not_replaced(sweep, tmp_path, snapshot):
    sweep("silence", {"cost": [0.1]}, out=tmp_path)
    (tmp_path / "runs.sqlite").unlink()
    before = snapshot(tmp_path)
    with pytest.raises(abm.InputError, match="only copy"):
        sweep("silence", {"cost": [0.7]}, out=tmp_path)
    assert snapshot(tmp_path) == before


def test_a_cancelled_sweep_leaves_complete_tables_alone(sweep, tmp_path):
    runs = sweep("silence", replicates=3, out=tmp_path)
    (cancel := threading.Event()).set()
    sweep("silence", replicates=3, series=2, out=tmp_path, cancel=cancel)
    results = abm.load_results(tmp_path)
    assert results.manifest["status"] == "complete"
    assert results.runs.equals(runs)


@pytest.mark.parametrize("survived", range(6))
def test_a_sweep_resumes_whichever_file_it_died_after(sweep, tmp_path, monkeypatch, survived):
    sweep("silence", series=2, out=tmp_path)
    replace, done = type(tmp_path).replace, []

    def dying(draft, target):
        if len(done) == survived:
            raise KeyboardInterrupt
        done.append(replace(draft, target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(tmp_path), "replace", dying)
        sweep("silence", agents=True, parquet=True, out=tmp_path)
    sweep("silence", agents=True, parquet=True, out=tmp_path)
    assert len(abm.load_results(tmp_path).agents) > 0
    assert not (tmp_path / "series.csv").exists()


def test_a_network_can_be_added_with_its_own_parameter(sweep, tmp_path):
    sweep("mistrust", {"network": ["complete"]}, out=tmp_path)
    grid = {"network": ["complete", "watts_strogatz"]}
    assert len(sweep("mistrust", grid, fixed={"k": 4}, out=tmp_path)) == 2
    with pytest.raises(abm.InputError, match="k 4, not 8"):
        sweep("mistrust", grid, fixed={"k": 8}, out=tmp_path)
