"""Play a function of a test module with a real host, offline and in a scratch home.

python -m tests.live.scenes MODULE FUNCTION
"""

import fcntl
import importlib
import json
import subprocess
import sys
from pathlib import Path

from tests.live import offline
from tests.live.install import CACHE, RELEASES, install
from tests.support import ROOT, require

REPORT = "report.json"


def play(scene, release, scratch):
    """What the scene returned. The host's files stay in `scratch/home`."""
    require(offline.is_possible(), "unshare, ip and the right to make namespaces")
    programs = install(next(known for known in RELEASES if str(known) == release))
    arguments = ["-m", __name__, scene.__module__, scene.__name__]
    command = offline.offline(scratch, programs, "nice", sys.executable, *arguments)
    with (CACHE / "lock").open("w") as lock:  # one host at a time, however many workers pytest has
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, timeout=1800)
    assert done.returncode == 0, f"the scene stopped early; its home and logs are in {scratch}"
    return json.loads((scratch / "home" / REPORT).read_text())


if __name__ == "__main__":
    assert offline.is_inside(), "this would run a host in your own home: use scripts/test --live"
    report = getattr(importlib.import_module(sys.argv[1]), sys.argv[2])()
    (Path.home() / REPORT).write_text(json.dumps(report))
