"""File names as text. A name that is not UTF-8 keeps its odd bytes as \\xNN, so that JSON can hold it."""

import os
import re


def printable(path: str) -> str:
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")


def actual(name: str) -> str:
    if "\\x" not in name or os.path.lexists(name):
        return name
    return re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), name)
