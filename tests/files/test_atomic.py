from pathlib import Path

import pytest

from abm.files.atomic import atomic_write_together


def save_together(*paths):
    with atomic_write_together() as write:
        for path in paths:
            with write(path) as draft:
                draft.write_text("new")


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_backup_that_a_killed_process_left_is_no_obstacle(tmp_path):
    (table := tmp_path / "run.csv").write_text("old")
    (tmp_path / ".previous.run.csv").hardlink_to(table)
    save_together(table)
    assert contents(tmp_path) == {"run.csv": "new"}


def test_ctrl_c_between_two_files_leaves_both_as_they_were(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).write_text("old")
    replace = Path.replace

    def interrupted_at_b(draft, target):
        if target.name == "b":
            raise KeyboardInterrupt
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", interrupted_at_b)
    with pytest.raises(KeyboardInterrupt):
        save_together(tmp_path / "a", tmp_path / "b")
    assert contents(tmp_path) == {"a": "old", "b": "old"}
