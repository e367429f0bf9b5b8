"""Run a command with loopback only, a scratch home and an environment of its own."""

import os
import shutil
import subprocess

SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"]

# With its own process ids, nothing that a host leaves running outlives the command.
UNSHARE = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"]

# The shell stays as process 1, to reap orphans. Some programs ask /etc/passwd for the home, and not $HOME.
ENTER = 'ip link set lo up && mount --bind "$0" /etc/passwd && "$@"; exit'


def offline(scratch, programs, *command):
    """The command line that runs `command` with `scratch/home` as its home, and `programs` first on PATH."""
    home, temporary, passwd = scratch / "home", scratch / "tmp", scratch / "passwd"
    home.mkdir()
    temporary.mkdir()
    passwd.write_text(f"root:x:0:0::{home}:/bin/bash\n")
    path = os.pathsep.join(map(str, [*programs, *SYSTEM_PATH]))
    variables = [f"HOME={home}", f"TMPDIR={temporary}", f"PATH={path}", "LANG=C.UTF-8", "TERM=xterm-256color"]
    return ["env", "-i", *variables, *_unshare(), "sh", "-c", ENTER, passwd, *command]


def is_possible():
    if not all(shutil.which(tool, path=os.pathsep.join(SYSTEM_PATH)) for tool in ("unshare", "ip")):
        return False
    return subprocess.run([*_unshare(), "true"], capture_output=True).returncode == 0


def is_inside():
    links = subprocess.check_output(["ip", "-brief", "link", "show", "up"], text=True)
    return os.getppid() == 1 and [link.split()[0] for link in links.splitlines()] == ["lo"]


def _unshare():
    return UNSHARE if os.geteuid() == 0 else [*UNSHARE, "--map-root-user"]
