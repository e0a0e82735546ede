"""Bytes become text by their mark or by name, never by a guess."""

import codecs

import pytest

from memcurve_workloads.text import DecodingError, decode, decode_stream

POLISH = "name\nZażółć gęślą\n"


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16le"), (codecs.BOM_UTF16_BE, "utf-16be")],
)
def test_a_mark_decides_wherever_the_stream_is_cut(mark: bytes, encoding: str) -> None:
    data = mark + POLISH.replace("\n", "\r\n").encode(encoding)
    assert "".join(decode_stream(bytes([byte]) for byte in data)) == POLISH


def test_a_mark_outranks_the_name() -> None:
    assert decode(POLISH.encode("utf-8-sig"), "windows-1250") == POLISH


@pytest.mark.parametrize("name", ["windows-1250", "ISO-8859-2", "cp852", "mac_latin2", "utf-16le"])
def test_a_named_encoding_is_read(name: str) -> None:
    assert decode(POLISH.encode(name), name) == POLISH


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_other_bytes_are_refused_with_their_line(ending: str) -> None:
    with pytest.raises(DecodingError, match="not UTF-8") as caught:
        decode(POLISH.replace("\n", ending).encode("cp1250"))
    assert caught.value.line == 2


@pytest.mark.parametrize("encoding", ["utf-16le", "utf-16be", "utf-32"])
def test_wide_text_is_not_read_as_letters_between_nuls(encoding: str) -> None:
    with pytest.raises(DecodingError):
        decode("name: x".encode(encoding))


def test_utf8_is_not_read_as_the_code_page_that_was_named_for_another_file() -> None:
    with pytest.raises(DecodingError, match="this is UTF-8, and not WINDOWS-1250"):
        decode(POLISH.encode(), "windows-1250")
    assert decode(b"plain\n", "windows-1250") == "plain\n"
    assert decode(POLISH.encode(), "UTF8") == POLISH
