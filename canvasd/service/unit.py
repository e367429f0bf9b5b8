"""The systemd user unit: its text for this installation, and installing and removing it."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from canvasd.config.edit import write_atomically
from canvasd.config.paths import config_home
from canvasd.hosts import HOME_VARIABLES, OTHER_VARIABLES
from canvasd.model.errors import UserError

NAME = "canvasd.service"
_SIGNATURE = "# Written by `canvasd service install`.\n"
_PACKAGED, _IN_CHECKOUT = Path(__file__).with_name(NAME), Path(__file__).parents[2] / "systemd" / NAME


def unit_path() -> Path:
    return config_home() / "systemd" / "user" / NAME


def render(python: str, config: Path, environment: Mapping[str, str]) -> str:
    # -P keeps the service's working directory, the user's home, off the import path.
    words = [python, "-P", "-m", "canvasd", "--config", str(config), "watch"]
    if re.search(r"""["'\\$\x00-\x1f]""", python):
        words.insert(0, "/usr/bin/env")  # systemd takes these characters in an argument, but not in the program
    lines = ["ExecStart=" + " ".join(_quote(word.replace("$", "$$")) for word in words)]
    lines += [f"Environment={_quote(f'{name}={value}')}" for name, value in environment.items()]
    template = _PACKAGED if _PACKAGED.exists() else _IN_CHECKOUT
    return _SIGNATURE + re.sub(r"(?m)^ExecStart=.*$", lambda _: "\n".join(lines), template.read_text("utf-8"))


def passed_environment() -> dict[str, str]:
    """What the daemon needs in order to see the same folders as this shell, since a service inherits nothing."""
    passed = {name: os.environ[name] for name in HOME_VARIABLES if os.environ.get(name)}
    passed = {name: os.path.abspath(os.path.expanduser(value)) for name, value in passed.items()}
    passed |= {name: os.environ[name] for name in OTHER_VARIABLES if os.environ.get(name)}
    for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME"):
        if os.path.isabs(os.environ.get(name, "")):
            passed[name] = os.environ[name]
    # For an outside builder: the manager's own PATH lacks ~/.local/bin.
    passed["PATH"] = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, os.get_exec_path())))
    return passed


def install(config: Path, replace_foreign: bool) -> None:
    """Write the unit, and return once the daemon is watching. Raises UserError."""
    path = unit_path()
    if os.path.lexists(path) and not _is_ours(path) and not replace_foreign:
        raise UserError(f"{path}: was not written by canvasd, and was left as it is; replace it with --force")
    _need_manager()
    if path.is_symlink() and not _is_ours(path):
        path.unlink()  # a mask, or a link to a file that is someone else's
    write_atomically(path, render(sys.executable, config, passed_environment()).encode())
    _must("daemon-reload")
    _must("enable", str(path))  # by path: the manager may not share this shell's $XDG_CONFIG_HOME
    # Unlike `start`, this also moves a running daemon to the new unit.
    if _systemctl("restart", NAME):
        raise UserError(
            f"{path}: is installed, but the daemon did not start, and systemd will keep trying. "
            "If `canvasd watch` is running elsewhere, stop it; else see `journalctl --user -u canvasd`"
        )


def uninstall() -> bool:
    """Stop and remove the unit, and say whether there was one. Raises UserError."""
    path = unit_path()
    if not os.path.lexists(path):
        return False
    _need_manager()
    if failure := _systemctl("stop", NAME, harmless=5):  # 5: never loaded
        raise UserError(f"{path}: could not be stopped ({failure}); see `systemctl --user status canvasd`")
    _systemctl("disable", NAME)
    _systemctl("reset-failed", NAME)
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"{path}: cannot be removed ({error.strerror}); check its folder's permissions") from error
    _must("daemon-reload")
    return True


def is_lingering() -> bool:
    """Whether this user's services run while they are logged out."""
    with suppress(OSError):
        return _run("loginctl", "show-user", str(os.getuid()), "--property=Linger").stdout.strip().endswith("yes")
    return False


def _quote(word: str) -> str:
    """One word of a unit file, where % starts a specifier."""

    def as_bytes(found: re.Match[str]) -> str:
        return "".join(f"\\x{byte:02x}" for byte in os.fsencode(found[0]))

    escaped = re.sub(r'["\\\x00-\x1f\x7f\udc80-\udcff]', as_bytes, word).replace("%", "%%")
    return escaped if re.fullmatch(r"[\w/.:=@+-]+", escaped) else f'"{escaped}"'


def _is_ours(path: Path) -> bool:
    with suppress(OSError):
        return path.read_bytes().startswith(_SIGNATURE.encode())
    return False


def _need_manager() -> None:
    if failure := _systemctl("daemon-reload"):
        fix = "Log in directly, not through su or sudo; or run `canvasd watch` under another supervisor"
        raise UserError(f"cannot reach your systemd user manager ({failure}). {fix}")


def _must(*arguments: str) -> None:
    if failure := _systemctl(*arguments):
        raise UserError(f"`systemctl --user {arguments[0]}` failed ({failure}); mend that and try again")


def _systemctl(*arguments: str, harmless: int = 0) -> str:
    """What went wrong, if anything."""
    try:
        done = _run("systemctl", "--user", *arguments)
    except OSError as error:
        fix = "Without systemd, run `canvasd watch` under another supervisor"
        raise UserError(f"cannot run systemctl ({error.strerror}). {fix}") from error
    return "" if done.returncode in (0, harmless) else " ".join(done.stderr.split()) or f"exit {done.returncode}"


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
