import gzip

import pytest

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
