"""Running the command, and finding what some tests need from outside the project."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
CANVASD = [sys.executable, "-m", "canvasd"]


def require(present, what):
    """Skip for want of something, except in CI, which must have everything."""
    if not present:
        if os.environ.get("CI"):
            pytest.fail(f"CI must provide {what}")
        pytest.skip(f"needs {what}")


def shared(relative):
    require((SHARED / relative).exists(), "../shared")
    return SHARED / relative


def canvasd(*args, expect=0, **options):
    """Run the real command. `expect=None` accepts any exit code."""
    done = subprocess.run([*CANVASD, *map(str, args)], capture_output=True, encoding="utf-8", timeout=120, **options)
    assert expect is None or done.returncode == expect, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr
    return done
