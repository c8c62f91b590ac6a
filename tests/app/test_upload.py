import gzip
import tempfile

import networkx as nx
import pytest

from abm.app import Laboratory, upload

EDGES = "from,to\nann,bob\nbob,cy\ncy,=di\n=di,ann\n"
NODES = "id,party\nann,red\nbob,red\ncy,blue\n=di,blue\n"


@pytest.fixture
def client(connect, tmp_path, monkeypatch):
    (folder := tmp_path / "server").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return connect("model=silence")


def test_files_become_the_network_and_the_python_reads_them(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for role, name, text in (("edges", "it's.csv", EDGES), ("nodes", "people.csv", NODES)):
        (tmp_path / name).write_text(text)
        client.upload(role, name, text)
    preview = client.preview({"directed": "true", "weight": ""})
    assert dict(preview["facts"])["edges"].startswith("4 arcs")
    assert preview["groups"][0] == ["party", "party (red: 2, blue: 2)"]

    scene = client.ask("use_upload", options={"directed": "true"}, group="party")["scene"]
    assert scene["groups"]["labels"] == ["blue", "red"]
    client.play(20)
    exec(client.download("run.py"), namespace := {})
    assert namespace["agents"]["q"].equals(client.model.agent_frame()["q"])
    assert (tmp_path / "run_agents.csv").read_text() == client.download("agents.csv")
    assert "\n'=di,blue," in client.download("agents.csv")
    assert client.ask("model", name="deffuant")["scene"]["n"] == 4


def test_every_reading_option_has_a_label_in_plain_words():
    assert upload.OPTIONS.keys() == upload.LABELS.keys()


def test_a_file_may_come_in_pieces(client):
    for offset in range(0, len(EDGES), 7):
        piece = EDGES[offset : offset + 7].encode()
        client.ask("receive", piece, role="edges", name="e.csv", offset=offset)
    assert dict(client.preview({})["facts"])["edges"] == "4"


def test_an_error_names_the_file_and_line_but_not_the_servers_folder(client):
    client.upload("edges", "ties.csv", "source,target,weight\na,b,1\nb,c,heavy\n")
    assert client.preview({})["problem"].startswith("ties.csv, line 3: ")


def test_a_refused_upload_leaves_the_last_one_in_use(client):
    client.upload("edges", "good.csv", EDGES)
    client.ask("use_upload", options={}, group="random")
    client.upload("edges", "pair.csv", "source,target\na,b\n")
    assert "1 group" in client.attempt("use_upload", options={}, group="communities")["error"]
    assert client.ask("reset")["scene"]["upload"] == "good.csv"


@pytest.mark.parametrize("options", [{"nodes": "people.csv"}, {"encoding": "rot13"}])
def test_an_option_names_no_file_or_module(client, options):
    client.upload("edges", "e.csv", EDGES)
    error = client.preview(options)["problem"]
    assert "unknown parameter" in error or "must be one of" in error


def test_the_limit_holds_for_a_file_and_for_what_it_unpacks_to(client, monkeypatch):
    monkeypatch.setattr(upload, "MAX_UPLOAD_BYTES", 200)
    assert "the page's limit" in client.upload("edges", "e.csv", 10 * EDGES)["error"]
    client.ask("receive", gzip.compress(10 * EDGES.encode()), role="edges", name="e.gz", offset=0)
    assert "the page's limit" in client.preview({})["problem"]


def test_files_stay_in_their_folder_and_go_with_the_session(client, tmp_path):
    client.upload("edges", "../../../e.csv", EDGES)
    (file,) = tmp_path.rglob("*.csv")
    assert file.parent.name == "edges"
    client.session.close()
    assert not any((tmp_path / "server").iterdir())


def test_an_ambiguous_file_offers_choices_that_set_the_options(client):
    client.upload("edges", "survey.csv", "id,friend1,friend2\n1,2,3\n2,1,\n3,4,1\n4,,\n")
    reply = client.preview({})
    assert reply["problem"].startswith("survey.csv: ")
    (options,) = [options for when, options in reply["answers"] if "she named" in when]
    assert dict(client.preview(options)["facts"])["edges"].startswith("5 arcs")


def test_a_link_asks_for_its_node_table_and_says_if_its_groups_are_lost(client, connect):
    client.upload("edges", "ties.csv", EDGES)
    client.upload("nodes", "people.csv", NODES)
    link = client.ask("use_upload", options={}, group="party")["plan"]["link"]

    other = connect(link)
    assert "ties.csv and the node table people.csv" in other.opened["notice"]
    other.upload("edges", "ties.csv", EDGES)
    assert '"party"' in other.ask("use_upload", options={}, group="random")["notice"]


@pytest.mark.parametrize(
    ("text", "answers", "edges"),
    [
        ("0 1 0 10\n1 0 9 10\n0 1 0 10\n10 10 10 0\n", ["no answer"], "3 arcs"),
        ("0 1 0 10\n1 0 9 10\n0 1 0 10\n10 10 10 0\n", ["is a weight"], "10 arcs"),
        ("from,to\nAnn,Bob\nBob,ann\n", ["one person"], "1"),
        ("from to\n1 3 2\n2 3 4\n", ["last column", "holds weights"], "2"),
        ("from,to,mood\na,b,2\nb,c,-1\n", ["below 0 are dropped"], "1"),
        ("from,to,Mutual?\na,b,Yes\nb,c,No\n", ["counts as 1"], "2"),
        ('name,"friend, 1","friend, 2"\n1,2,3\n2,1,\n3,,\n4,,\n', ["she named"], "3 arcs"),
    ],
)
def test_the_buttons_lead_to_the_network(client, text, answers, edges):
    client.upload("edges", "ties.txt", text)
    options = {}
    for answer in answers:
        (chosen,) = [sets for when, sets in client.preview(options)["answers"] if answer in when]
        options |= chosen
    assert dict(client.preview(options)["facts"])["edges"].split(",")[0] == edges


def test_a_column_that_a_model_would_read_as_a_number_is_named_and_not_offered(client):
    client.upload("edges", "ties.csv", "source,target\n1,2\n2,3\n")
    client.upload("nodes", "people.csv", "id,age,2020,1\n1,30,2,0.1\n2,40,3,0.2\n3,50,6,0.3\n")
    preview = client.preview({})
    assert preview["columns"] == [("age", 30, 50)]
    assert preview["likeNumbers"] == ["2020", "1"]


def test_a_taken_name_is_the_same_in_the_download_the_script_and_the_hover(client, tmp_path):
    nodes = "id,q,network_q\nann,1,5\nbob,2,6\ncy,3,7\n=di,4,8\n"
    for role, name, text in (("edges", "ties.csv", EDGES), ("nodes", "people.csv", nodes)):
        (tmp_path / name).write_text(text)
        client.upload(role, name, text)
    client.ask("use_upload", options={}, group="random")
    exec(client.download("run.py"), namespace := {})
    assert (tmp_path / "run_agents.csv").read_text() == client.download("agents.csv")
    assert namespace["agents"]["network_network_q"].tolist() == [1, 2, 3, 4]
    facts = dict(client.ask(None, None, 0, 1)["frame"]["agent"]["facts"])
    assert (facts["network_network_q"], facts["network_q"]) == ("2", "6")


def test_groups_that_are_spelt_in_two_ways_do_not_stop_a_model_without_groups():
    graph = nx.path_graph(6)
    nx.set_node_attributes(graph, dict(enumerate("aAaAbb")), "group")
    lab = Laboratory(model="deffuant", network=graph)
    assert lab.model.network.n == 6
    lab.close()


def test_a_text_file_that_cannot_be_read_shows_its_first_rows_and_a_picture_none(client):
    text = "source,target,weight\na,b,heavy"
    client.ask("receive", gzip.compress(text.encode()), role="edges", name="e.gz", offset=0)
    assert client.preview({})["rows"] == text
    client.ask("receive", b"\x89PNG....", role="edges", name="e.csv", offset=0)
    assert client.preview({})["rows"] == ""
