"""Telling how a small text file was saved."""

from json import detect_encoding


def decode(raw: bytes) -> tuple[str, str]:
    """The text, with any byte order mark still in it, and the codec with which `encode` gives the same bytes back.

    Bytes of a legacy code page become lone surrogates: harmless in a comment, and reported in a value.
    """
    codec = detect_encoding(raw).removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        codec += "-le" if raw.startswith(b"\xff") else "-be"
    try:
        return raw.decode(codec), codec
    except UnicodeDecodeError:
        return raw.decode("utf-8", "surrogateescape"), "utf-8"


def encode(text: str, codec: str) -> bytes:
    return text.encode(codec, "surrogateescape")
