"""The host releases under test, installed from their public packages into .cache/live/."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.live.offline import offline
from tests.support import ROOT

CACHE = (ROOT / ".cache/live").resolve()
NODE = "node@24.16.0"  # the oldest that OpenClaw 2026.9 accepts

# Taken before a test swaps HOME, so that npm and pip keep their user's registry settings.
USER_ENVIRONMENT = dict(os.environ)


@dataclass(frozen=True)
class Release:
    host: str
    version: str
    registry: str
    package: str
    needs_scripts: bool = True  # Gemini CLI's only compile an optional module, against headers from the network

    def __str__(self):
        return f"{self.host}-{self.version}"


RELEASES = [
    Release("openclaw", "2026.9.6", "npm", "openclaw"),
    Release("openclaw", "2026.7.35", "npm", "openclaw"),
    Release("claude-code", "2.1.358", "npm", "@anthropic-ai/claude-code"),
    Release("codex", "0.177.3", "npm", "@openai/codex"),
    Release("hermes", "0.19.0", "pypi", "hermes-agent"),
    Release("opencode", "1.19.5", "npm", "opencode-ai"),
    Release("gemini-cli", "0.72.0", "npm", "@google/gemini-cli", needs_scripts=False),
]


def install(release) -> list[Path]:
    """Return the folders that the release needs on PATH. A repeat installs nothing."""
    folder = CACHE / str(release)
    if release.registry == "pypi":
        return [_once(folder, _pip, f"{release.package}=={release.version}") / "bin"]
    installer = _npm_host if release.needs_scripts else _npm_unbuilt
    return [_once(folder, installer, f"{release.package}@{release.version}") / "node_modules/.bin", _node()]


def _node():
    return _once(CACHE / "node", _npm, NODE) / "node_modules/.bin"


def _once(folder, installer, requirement):
    stamp = folder / "installed"
    installed, _, place = (stamp.read_text() if stamp.exists() else "").partition(" in ")
    has_moved = installer is _pip and Path(place).resolve() != folder  # a venv does not survive a move
    if installed != requirement or has_moved:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        installer(folder, requirement)
        stamp.write_text(f"{requirement} in {folder}")  # last, so that an interrupted install is repeated
    return folder


def _npm(folder, *arguments):
    options = ["--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
    _run("npm", "install", "--prefix", folder, *options, *arguments)


def _npm_unbuilt(folder, requirement):
    _npm(folder, "--ignore-scripts", requirement)


def _npm_host(folder, requirement):
    """A host's install scripts are its own code, so they too run without a network."""
    _npm_unbuilt(folder, requirement)
    with tempfile.TemporaryDirectory() as scratch:
        _run(*offline(Path(scratch), [_node()], shutil.which("npm"), "rebuild", "--prefix", folder))


def _pip(folder, requirement):
    _run(sys.executable, "-m", "venv", "--without-pip", folder)
    _run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet", requirement)


def _run(*command):
    subprocess.run(["nice", *command], env=USER_ENVIRONMENT, stdin=subprocess.DEVNULL, timeout=1200, check=True)
