"""Import this first, to import from the checkout. Where canvasd is not installed, the script restarts in .venv."""

import os
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

if not any(distributions(name="canvasd")):
    subprocess.run([ROOT / "scripts/setup", "dev"], check=True)
    python = ROOT / ".venv/bin/python"
    os.execv(python, [python, *sys.argv])
sys.path.insert(0, str(ROOT))
