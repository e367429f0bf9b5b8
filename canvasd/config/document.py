"""A config file's bytes as TOML, however an editor saved them."""

import re
import tomllib
from pathlib import Path
from typing import Any

from canvasd.model.errors import UserError
from canvasd.stores.parse import decode

Document = dict[str, Any]

# What a line that does not parse looks like, and its likely fix. The first match is offered.
_SYNTAX_FIXES = (
    (r"[“”‘’]", 'use straight quotes (")'),
    (r"[\xa0\u2000-\u200b\u3000\ufeff]", "retype the line: it holds an invisible character"),
    (r"^\s*```", "remove the ``` lines that were pasted with it"),
    (r"^\s*(//|;)", "start a comment with #"),
    (r"^\s*\{", "this looks like JSON; import a host's settings with `canvasd init --from FILE`"),
    (r"""^\s*["']?\w+["']?\s*:""", "write key = value"),
    (r"""(?i)\benabled?["']?\s*=(?!\s*(?-i:true|false)\b)""", "write true or false, in lower case"),
    (r'"[^"]*\\', "put text with a backslash in single quotes"),
    (r"=\s*(?!true|false)[^\s\d\"'\[{+-]", "put text in quotes"),
)


class ConfigError(UserError):
    """The file cannot be used. Each problem is one line that names the file, the cause and a likely fix."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n  ".join([f"the config has {len(self.problems)} mistakes", *self.problems])


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise ConfigError([f"{path}: there is no config file; check the path, or run `canvasd init`"]) from error
    except IsADirectoryError as error:
        raise ConfigError([f"{path}: is a folder; name the config file itself"]) from error
    except OSError as error:
        raise ConfigError([f"{path}: cannot be read ({error.strerror}); check its path and permissions"]) from error


def read_text(path: Path) -> str:
    """Bytes of a legacy code page become U+FFFD: harmless in a comment, and reported in a value."""
    return plain_lines(decode(read_bytes(path), "replace"))


def plain_lines(text: str) -> str:
    """Without the line endings and the marks at either end that TOML forbids."""
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a"))


def parse(text: str, path: Path) -> Document:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError([f"{path}: not valid TOML: {error}; {_syntax_fix(text, str(error))}"]) from error


def _syntax_fix(text: str, message: str) -> str:
    if "overwrite" in message or "twice" in message:
        return "keep only one of the two"
    lines = text.split("\n")
    at = re.search(r"at line (\d+)", message)
    line = lines[int(at[1]) - 1] if at else lines[-1]
    fixes = (fix for pattern, fix in _SYNTAX_FIXES if re.search(pattern, line))
    return next(fixes, "look there for a missing quote, bracket, comma or value")
