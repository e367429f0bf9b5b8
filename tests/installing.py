"""Building this checkout and installing it elsewhere, as a user would."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, require

# Taken before a test swaps HOME, so that pip keeps its user's index settings and cache.
PIP_ENVIRONMENT = dict(os.environ)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=600, **options)
    if done.returncode:
        require(not re.search("NewConnectionError|ProxyError|ConnectTimeout", done.stderr), "a package index")
        pytest.fail(f"{command} gave exit {done.returncode}\n{done.stdout}\n{done.stderr}")
    return done


def copy_checkout(destination):
    ignored = shutil.ignore_patterns(".*_cache", ".cache", ".git", ".venv*", "__pycache__", "dist", "node_modules")
    return shutil.copytree(ROOT, destination, ignore=ignored)


def build_wheel(scratch):
    """By way of the source archive, so that a file missing from either is noticed."""
    run(
        sys.executable,
        "-m",
        "build",
        "--outdir",
        scratch / "dist",
        copy_checkout(scratch / "source"),
        env=PIP_ENVIRONMENT,
    )
    shutil.rmtree(scratch / "source")
    [wheel] = (scratch / "dist").glob("*.whl")
    return wheel


def install(requirement, venv, python=sys.executable):
    """Install into a new venv, with only the declared dependencies, and return the command's path."""
    run(python, "-m", "venv", "--without-pip", venv, umask=0o022)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run(*pip, "install", "--no-compile", requirement, env=PIP_ENVIRONMENT, umask=0o022)
    return venv / "bin/canvasd"
