"""Bytes to text, for files as people save them."""

import codecs
import re
from typing import NamedTuple

from sgm.errors import Unparsable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LATIN_PAGES = ("cp1252", "mac_roman", "cp1250", "cp850")
_OTHER_PAGES = (
    "cp1251",
    "gb18030",
    "cp932",
    "cp949",
    "big5",
    "euc_jp",
    "koi8_r",
    "cp1253",
    "cp1255",
    "cp1256",
)
# In the wrong Latin code page, symbols and capitals turn up inside words.
_MISREAD = re.compile(
    r"\ufffd|[a-z][À-ÞŠŽŒŸ]|[A-Za-z][^\w\s\x00-\x7f’‘“”«»–—…´·°®™][A-Za-z]|[a-z][¹³ƒˆ‚„‡†‰][a-z ]|[\u2500-\u259f]"
)


class Decoded(NamedTuple):
    text: str
    encoding: str
    mark: bytes


def decode(data: bytes) -> Decoded:
    """The text with its own line ends, and what is needed to write it back."""
    mark, encoding = next(((m, e) for m, e in _MARKS if data.startswith(m)), (b"", ""))
    encoding = encoding or _guess(data)
    text = data[len(mark) :].decode(encoding, "replace")
    if text[:4096].rstrip("\0").count("\0") > 8:
        raise Unparsable("not a text file")
    return Decoded(text, encoding, mark)


def plain_lines(text: str) -> str:
    """Every line end as a line feed, as editors count them."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ").lstrip("\ufeff")


def _guess(data: bytes) -> str:
    head = data[:4096].rstrip(b"\0")
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 20 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    if data.isascii():
        return "utf-8"
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    non_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return "utf-8" if broken <= non_ascii / 4 else _code_page(data)


def _code_page(data: bytes) -> str:
    sample = data[max(re.search(rb"[\x80-\xff]|$", data).start() - 100, 0) :][:65536]  # type: ignore[union-attr]
    stretches = re.findall(rb"[\x80-\xff]+", sample)
    if sum(map(len, stretches)) > 1.6 * len(stretches):  # Latin text has lone accents, not whole words
        from charset_normalizer import from_bytes

        if best := from_bytes(sample, cp_isolation=[*_OTHER_PAGES, "cp874"]).best():
            return best.encoding
    return min(_LATIN_PAGES, key=lambda page: len(_MISREAD.findall(sample.decode(page, "replace"))))
