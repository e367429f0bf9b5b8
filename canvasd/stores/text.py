"""Where the bytes of a file become text."""

from json import detect_encoding


def decode(raw: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return raw.decode(detect_encoding(raw), errors)


def is_wide(start: bytes) -> bool:
    """Whether a file's byte order mark says that it must be decoded before it can be split into lines."""
    return detect_encoding(start) in ("utf-16", "utf-32")


def codec_of(raw: bytes) -> str:
    """For editing a file in place: it keeps the byte order mark, as U+FEFF, and writes the same bytes back."""
    codec = detect_encoding(raw).removesuffix("-sig")
    return codec + ("-le" if raw.startswith(b"\xff") else "-be") if is_wide(raw) else codec
