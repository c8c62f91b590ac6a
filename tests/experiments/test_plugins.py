from abm.experiments.design.agent_classes import agent_class_named
from abm.plugins import load_plugins


def test_plugins_with_one_name_in_two_folders_both_count(tmp_path):
    for name in ("First", "Second"):
        (tmp_path / name).mkdir()
        (path := tmp_path / name / "mine.py").write_text(
            f"import abm\nclass {name}(abm.QLearner): pass"
        )
        load_plugins([path])
    assert [agent_class_named(name).__name__ for name in ("First", "Second")] == ["First", "Second"]
