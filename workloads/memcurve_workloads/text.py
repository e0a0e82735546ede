"""A user's bytes as text. A byte-order mark decides, else the encoding that they name, else UTF-8. None is guessed."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings


class DecodingError(ValueError):
    """The message is the cause alone: the caller knows the file and the remedy."""

    def __init__(self, line: int, encoding: str, *, is_utf8: bool = False) -> None:
        super().__init__(f"this is {'UTF-8, and ' * is_utf8}not {encoding.upper()} text")
        self.line, self.is_utf8 = line, is_utf8


def lookup(name: str) -> webencodings.Encoding:
    """By the name that browsers or Python give it. Raises LookupError."""
    if found := webencodings.lookup(name):
        return found
    "a".encode(name)  # Refuses the codecs that are no text encodings, such as hex.
    codec = codecs.lookup(name)
    return webencodings.Encoding(codec.name, codec)


def decode(data: bytes, encoding: str | None = None) -> str:
    """With no byte-order mark, and lines that end in LF. Raises DecodingError."""
    return "".join(decode_stream([data], encoding))


def decode_stream(chunks: Iterable[bytes], encoding: str | None = None) -> Iterator[str]:
    """As `decode`, a piece at a time."""
    decoder = webencodings.IncrementalDecoder(lookup(encoding or "utf-8"), errors="strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line, unchecked = 1, lookup(encoding or "utf-8").name != "utf-8"
    for chunk in chain(filter(None, chunks), [b""]):
        # One name serves two files, and a code page takes any bytes, so a file in UTF-8 would pass as garbage.
        if unchecked and not chunk.isascii():
            unchecked = False
            if _is_unmarked_utf8(chunk):
                raise DecodingError(line, str(encoding), is_utf8=True)
        try:
            text = newlines.decode(decoder.decode(chunk, final=not chunk), final=not chunk)
        except UnicodeDecodeError as error:
            before = newlines.decode(error.object[: error.start].decode(error.encoding, "replace"), final=True)
            raise DecodingError(line + before.count("\n"), decoder.encoding.name) from error
        except UnicodeError as error:  # Python's utf-32 with no mark names no place.
            raise DecodingError(line, decoder.encoding.name) from error
        # UTF-16 with no mark, and UTF-32, would pass with a NUL beside each letter.
        if line == 1 and "\0" in text.partition("\n")[0][:4]:
            raise DecodingError(line, decoder.encoding.name)
        line += text.count("\n")
        yield text


def _is_unmarked_utf8(chunk: bytes) -> bool:
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(chunk)
    except UnicodeDecodeError:
        return False
    return not (text.isascii() or text.startswith("\N{BYTE ORDER MARK}"))
