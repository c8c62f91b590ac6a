import gzip
import io

import pandas as pd
import pytest
from matplotlib.figure import Figure

from abm import InputError
from abm.files.reading import InputFile, input_file


def test_gzip_is_known_by_its_content(tmp_path):
    (tmp_path / "a.CSV").write_bytes(gzip.compress("Jose\u0301\r\n".encode()))
    assert InputFile(tmp_path / "a.CSV").read_text() == "José\n"


def test_a_gzip_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(input_file, "MAX_UNPACKED_BYTES", 1_000_000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1 2\n" * 250_000))
    assert InputFile(tmp_path / "a.gz").size == 1_000_000
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1 2\n" * 250_001))
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        InputFile(tmp_path / "a.gz")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"1 2\n" * 100)[:-12], "cannot be read"),
        (b"PK\x03\x04", "cannot be read"),
        ("José".encode("cp1252"), '(?s)not utf-8 text.*encoding="cp1252"'),
    ],
    ids=["cut short", "broken zip", "other encoding"],
)
def test_what_is_not_text_is_refused(tmp_path, content, message):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=message):
        InputFile(tmp_path / "a").read_text()


def test_a_missing_file_and_an_unknown_encoding_are_named(tmp_path):
    with pytest.raises(InputError, match="nothing: no such file"):
        InputFile(tmp_path / "nothing")
    with pytest.raises(InputError, match='unknown encoding "zip"'):
        InputFile(tmp_path, "zip")


def saved(kind):
    """The bytes of a real file of some kind that is not text."""
    stream, table = io.BytesIO(), pd.DataFrame({"source": [1, 2], "target": [2, 3]})
    if isinstance(kind, int):
        table.to_stata(stream, version=kind)
    elif kind == "parquet":
        table.to_parquet(stream)
    else:
        Figure(figsize=(0.2, 0.2)).savefig(stream, format=kind)
    return stream.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "latin-1"])
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("pdf", "a PDF"),
        ("png", "a picture"),
        ("svg", "a picture"),
        ("jpg", "a picture"),
        (114, "a Stata file"),
        (118, "a Stata file"),
        ("parquet", "a binary file"),
    ],
)
def test_no_encoding_is_suggested_for_a_file_that_is_not_text(tmp_path, kind, name, encoding):
    (tmp_path / "a.csv").write_bytes(saved(kind))
    with pytest.raises(InputError, match=f"a.csv: is not text but {name}; export its data as CSV"):
        InputFile(tmp_path / "a.csv", encoding)


@pytest.mark.parametrize(
    ("content", "given", "suggested"),
    [
        ("Łukasz".encode(), "cp1252", ["utf-8"]),
        ("Zoë".encode("cp1252"), "utf-16", ["cp1252"]),
        (gzip.compress("Łukasz".encode("utf-16")), "utf-8", ["utf-16"]),
        ("Ťuk".encode("cp1250"), "utf-8", []),
    ],
    ids=["UTF-8", "cp1252", "packed UTF-16", "none of them"],
)
def test_only_an_encoding_that_reads_the_file_is_suggested(tmp_path, content, given, suggested):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match="save it as UTF-8") as raised:
        InputFile(tmp_path / "a", given).read_text()
    assert [choice["encoding"] for choice in raised.value.choices.values()] == suggested
