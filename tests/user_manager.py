"""A throwaway user with a real `systemd --user`, loopback and no other network, and canvasd installed for them."""

import os
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.installing import build_wheel, install
from tests.support import require, shared
from tests.watch_process import eventually

CANNOT_HOST_A_MANAGER = 77


@contextmanager
def installed_for_anyone(scratch):
    """A folder that the throwaway user can read, as pytest's own are not, and the command in it."""
    require(os.geteuid() == 0, "root")
    probe = subprocess.run(_manager(scratch / "home", "true"), capture_output=True, text=True, timeout=60)
    require(probe.returncode != CANNOT_HOST_A_MANAGER, f"a systemd user manager ({probe.stderr.strip()})")
    python = _python_that_anyone_can_run()
    require(python, "a Python 3.11 that other users can run")
    with tempfile.TemporaryDirectory(prefix="canvasd-test-", dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder), install(build_wheel(scratch), Path(folder, "my 100% venv"), python)


def under_a_manager(home, *command):
    """What the command printed."""
    once_up = 'until ip link show lo up | grep -q lo; do sleep 0.05; done; exec "$@"'
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(_manager(home, "sh", "-c", once_up, "sh", *command), text=True, **pipes) as process:
        try:
            network = eventually(lambda: _network_below(process.pid), "a network namespace")
            subprocess.run(["nsenter", f"--net={network}", "ip", "link", "set", "lo", "up"], check=True)
            output = process.communicate(timeout=900)[0]
        finally:
            process.terminate()
    assert process.returncode == 0, "\n".join([output, *(log.read_text()[-3000:] for log in home.glob("*.log"))])
    return output


def _manager(home, *command):
    return ["bash", shared("tools/with-user-systemd.sh"), home, *command]


def _network_below(pid):
    """The script also makes a short-lived one, to see whether it may."""
    children = subprocess.run(["pgrep", "-P", str(pid), "-f", "^unshare .* --inside"], capture_output=True, text=True)
    network = f"/proc/{children.stdout.strip()}/ns/net"
    return children.stdout and os.readlink(network) != os.readlink("/proc/self/ns/net") and network


def _python_that_anyone_can_run():
    for candidate in (sys.executable, "/usr/bin/python3"):
        python = Path(candidate).resolve()
        hidden = python.is_relative_to("/home") or not all(up.stat().st_mode & stat.S_IXOTH for up in python.parents)
        probe = [python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]
        if python.exists() and not hidden and subprocess.run(probe).returncode == 0:
            return python
    return None
