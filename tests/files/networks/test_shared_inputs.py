"""Small files of kinds that are easily misread, with results that were worked out separately."""

import pytest

import abm

NOMINATIONS = {"source": 1, "target": [2, 3], "directed": True}


@pytest.mark.parametrize(
    ("name", "options", "nodes", "edges"),
    [
        ("all_pairs.csv", {"weight": "advice_tie", "directed": True}, 4, 3),
        ("signed.csv", {"weight": 3, "negative": "drop"}, 4, 3),
        ("french_type.csv", {"directed": True}, 4, 4),
        ("named_nobody.csv", {"missing": "NA"}, 6, 3),
        ("nominations.txt", NOMINATIONS, 5, 10),
        ("survey_wide.csv", NOMINATIONS, 4, 5),
        ("date_first.csv", {"source": 2, "target": 3}, 30, None),
        ("day_numbers.txt", {"time": 3}, 30, None),
        ("three_by_three.txt", {"weight": 3}, 3, 2),
        ("relations.net", {"relation": "likes"}, 4, 2),
        ("unnamed_last.csv", {"weight": 3, "directed": True}, 8, 8),
        ("unnamed_last_names.csv", {"weight": 3}, 4, 3),
        ("reciprocated.csv", {"weight": "none", "directed": True}, 4, 4),
        ("typed_names.csv", {"ignore_case": True}, 4, 4),
        ("siena_codes.dat", {"missing": [9, 10]}, 5, 4),
        ("../networks/knecht_wave3.dat", {"missing": [9, 10]}, 26, 133),
        ("utf16.txt", {"encoding": "utf-16"}, 3, 3),
    ],
)
def test_a_file_asks_and_its_keywords_settle_it(shared, name, options, nodes, edges):
    with pytest.raises(abm.InputError, match=f"{next(iter(options))}="):
        abm.load_network(shared / "inputs" / name)
    network = abm.load_network(shared / "inputs" / name, **options)
    assert network.n == nodes
    assert edges in (None, network.edges)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("sign_column.txt", 'negative="drop"'),
        ("two_mode.csv", "two_mode=True"),
        ("people_by_events.txt", "must be square"),
        ("rounded_ids.csv", "digits were lost"),
        ("error_cells.xlsx", "cell C2"),
        ("formulas.xlsx", "cell C2"),
        ("weighted.lgl", "LGL"),
        ("konect_removals.txt", "removes edges"),
    ],
)
def test_a_file_is_not_read_unasked(shared, name, message):
    with pytest.raises(abm.InputError, match=message) as raised:
        abm.load_network(shared / "inputs" / name)
    assert 'weight="none"' not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "options", "topic", "fact"),
    [
        ("upper_arcs.csv", {"directed": True}, "edges", "3 arcs"),
        ("two_header_rows.csv", {}, "edges", "4"),
        ("colour_first.net", {}, "attributes", "label, x, y"),
        ("ucinet.dl", {}, "edges", "2 arcs"),
        ("counted_lists.dl", {}, "edges", "5 arcs"),
        ("column_order.dl", {}, "edges", "2 arcs"),
        ("short_format.dl", {}, "edges", "2 arcs"),
        ("two_waves.gexf", {}, "last wave", "view at time 5"),
        ("dynamic_weight.gexf", {}, "weights", "all 9"),
        (
            "indexed_edges.csv",
            {"nodes": "indexed_nodes.csv", "node_id": 1, "group": 3},
            "gamma",
            "4",
        ),
        ("konect_edges.txt", {"nodes": "konect_sides.txt", "group": 1}, "group 2", '"right", 2 '),
        (
            "r_matrix.csv",
            {"nodes": "r_matrix_nodes.csv", "node_id": "position"},
            "group=side",
            "a: 2",
        ),
        ("departments_edges.txt", {"nodes": "departments.txt", "group": 2}, "groups", "30, by"),
    ],
)
def test_a_file_gives_its_known_facts(shared, monkeypatch, name, options, topic, fact):
    monkeypatch.chdir(shared / "inputs")
    assert abm.load_network(name, **options).summary[topic].startswith(fact)
