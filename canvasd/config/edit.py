"""Changing a user's file in place.

TOML editing libraries may regroup tables as they write. So each possible edit is a splice into the text, and
the parser confirms the one that sets the switch and nothing else.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from canvasd.config.document import ConfigError, Document, parse, plain_lines, read_bytes
from canvasd.stores.parse import codec_of
from canvasd.stores.writing import write_files

_SWITCH = ("symbolicCanvas", "autoBuild", "enabled")
_ASSIGNMENT = re.compile(r"""\benabled["']?[ \t]*=[ \t]*("[^"\r\n]*"|'[^'\r\n]*'|[^\s,}#]*)""")


def set_enabled(path: Path, enabled: bool) -> bool:
    """Set the switch, changing no other byte, and say whether the file changed. Raises ConfigError."""
    raw = read_bytes(path)
    codec = codec_of(raw)
    try:
        text = raw.decode(codec, "surrogateescape")
    except UnicodeDecodeError as error:
        raise ConfigError([f"{path}: is not whole {codec.upper()}; save the file as UTF-8"]) from error
    edited = _with_switch(text, enabled, path)
    if edited == text:
        return False
    write_atomically(path, edited.encode(codec, "surrogateescape"))
    return True


def write_atomically(path: Path, content: bytes) -> None:
    """Replace or create the file, keeping a link to it, its mode and its owner. Raises ConfigError."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise ConfigError([f"{path}: is not an ordinary file, so it was left alone; name a file that can be replaced"])
    try:
        write_files({path: content}, new_mode=0o600)
    except OSError as error:
        fix = f"check the permissions and space of {os.path.dirname(os.path.realpath(path))}"
        raise ConfigError([f"{path}: cannot be written ({error.strerror}); {fix}"]) from error


def _with_switch(text: str, enabled: bool, path: Path) -> str:
    word = "true" if enabled else "false"
    try:
        before = parse(plain_lines(text), path)
    except ConfigError:
        # A rollback must outlast a typo: once that is mended, a switch left on would make the daemon catch up.
        without_comments = re.sub(r"#[^\r\n]*", lambda comment: "#" * len(comment[0]), text)
        assignments = list(_ASSIGNMENT.finditer(without_comments))
        if enabled or len(assignments) != 1:
            raise
        return _splice(text, *assignments[0].span(1), word)
    if _take_switch(before) is enabled:
        return text
    for candidate in _candidates(text, word):
        with suppress(ConfigError):
            after = parse(plain_lines(candidate), path)
            if _take_switch(after) is enabled and repr(after) == repr(before):  # repr, since nan != nan
                return candidate
    raise ConfigError([f"{path}: has no place for the switch; write enabled = {word} under [symbolicCanvas.autoBuild]"])


def _take_switch(table: Document, key: tuple[str, ...] = _SWITCH) -> object:
    """Remove the switch, and the tables that this leaves empty, and return its value."""
    name, rest = key[0], key[1:]
    if not rest:
        return table.pop(name, None)
    if not isinstance(table.get(name), dict):
        return None
    value = _take_switch(table[name], rest)
    if not table[name]:
        del table[name]
    return value


def _candidates(text: str, word: str) -> Iterator[str]:
    """Every edit that might set the switch, the tidiest first."""
    newline = found[0] if (found := re.search(r"\r\n|\n|\r", text)) else "\n"
    for found in _ASSIGNMENT.finditer(text):
        yield _splice(text, *found.span(1), word)
    for found in re.finditer(r"""autoBuild["']?[ \t]*\][^\r\n]*""", text):
        yield _splice(text, found.end(), found.end(), f"{newline}enabled = {word}")
    for start in range(len(_SWITCH)):
        pair = f"{'.'.join(_SWITCH[start:])} = {word}"
        for found in re.finditer(r"""(?<![^\r\n\ufeff])(?=[ \t]*["']?(symbolicCanvas|autoBuild)["']?[ \t]*\.)""", text):
            yield _splice(text, found.end(), found.end(), pair + newline)
        for found in re.finditer(r"\{(?=[ \t]*(\})?)", text):
            yield _splice(text, found.end(), found.end(), f" {pair} " if found[1] else f" {pair},")
    gap = "" if not text.strip("\ufeff") else newline if text.endswith(newline) else newline * 2
    yield f"{text}{gap}[symbolicCanvas.autoBuild]{newline}enabled = {word}{newline}"


def _splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]
