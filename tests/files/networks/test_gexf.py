import pytest

GEXF = """<gexf xmlns="{0}" xmlns:viz="{0}/viz"><graph defaultedgetype="undirected">
<attributes class="node"><attribute id="0" title="party"><default>a</default></attribute>
</attributes>
<attributes class="edge"><attribute id="0" title="year"/></attributes>
<nodes>
<node id="1" label="same"><attvalues><attvalue for="0" value="b"/></attvalues>
  <viz:position x="1.5" y="2"/></node>
<node id="2" label="same"/><node id="3"/>
</nodes><edges>
<edge source="1" target="2" weight="2.5">
  <attvalues><attvalue for="0" value="1999"/></attvalues></edge>
<edge source="2" target="3"/>
</edges></graph></gexf>"""


@pytest.mark.parametrize("namespace", ["http://www.gexf.net/1.1draft", "http://www.gexf.net/1.3"])
def test_any_namespace_with_defaults_and_positions(load, ties, namespace):
    network = load(GEXF.format(namespace))
    assert ties(network) == {"1-2": 2.5, "2-3": 1}
    assert network.graph.nodes[1] == {"party": "b", "label": "same", "x": 1.5, "y": 2}
    assert network.attributes["party"].tolist() == ["b", "a", "a"]


def test_an_edge_may_have_its_own_direction(load, ties):
    text = GEXF.format("x").replace('target="3"', 'target="3" type="directed"')
    assert ties(load(text)) == {"1>2": 2.5, "2>1": 2.5, "2>3": 1}


def test_a_dynamic_weight_overrides_the_static_one(load, ties):
    text = GEXF.format("x").replace('title="year"', 'title="Weight"').replace("1999", "9")
    text = text.replace('target="3"', 'target="3" weight="4"')
    assert ties(load(text)) == {"1-2": 9, "2-3": 4}


def waves(**nodes):
    """A dynamic graph whose nodes have these values of `view`, each with its period."""
    body = "".join(
        f'<node id="{name}"><attvalues>'
        + "".join(f'<attvalue for="view" value="{value}" {period}/>' for value, period in values)
        + "</attvalues></node>"
        for name, values in nodes.items()
    )
    return f'<gexf><graph mode="dynamic"><nodes>{body}</nodes></graph></gexf>'


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ('start="2" end="9"', 'start="10" end="12"'),
        ('timestamp="1"', 'timestamp="2"'),
        ('endopen="5"', 'start="5"'),
        ('start="2020-01-01" end="2020-06-30"', 'start="2020-07-01"'),
    ],
)
def test_every_node_has_its_value_from_the_last_wave(load, first, last):
    text = waves(a=[(9, last), (1, first)], b=[(2, first), (8, last)], c=[(5, "")], d=[(3, first)])
    network = load(text)
    assert network.attributes["view"].dropna().to_dict() == {"a": 9, "b": 8, "c": 5}
    assert network.summary["last wave"].startswith("view at time ")


def test_an_attribute_that_never_changes_outlasts_its_period(load):
    text = waves(a=[(1, 'start="0" end="4"')], b=[(2, 'start="5" end="9"')])
    assert load(text).attributes["view"].tolist() == [1, 2]


def test_an_edge_has_its_latest_weight_wherever_that_is_written(load, ties):
    timed = '<attvalue for="0" value="9" start="10"/><attvalue for="0" value="4" start="2"/>'
    text = GEXF.format("x").replace('title="year"', 'title="Weight"')
    assert ties(load(text.replace('<attvalue for="0" value="1999"/>', timed)))["1-2"] == 9
