"""Run an outside builder on a receipt's folder, the way openclaw-mem's hook does."""

import json
import os
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryFile
from typing import Any

from canvasd.model.errors import BuildFailed
from canvasd.model.policy import OutsideBuilder

_DEFAULT_COMMAND = "openclaw-mem"


def run_builder(builder: OutsideBuilder, folder: Path) -> bool:
    """Have the builder turn `folder`/trace.json into canvas.json and canvas.mmd, in one attempt.

    Returns False if the command is `openclaw-mem` and it is not installed. Raises BuildFailed on any other failure.
    """
    if builder.command == _DEFAULT_COMMAND and shutil.which(_DEFAULT_COMMAND) is None:
        return False
    folder = folder.absolute()
    canvas, diagram = folder / "canvas.json", folder / "canvas.mmd"
    argv = [os.path.expanduser(builder.command), *builder.args, "symbolic-canvas", "build"]
    argv += ["--from-file", str(folder / "trace.json"), "--json", "--out", str(canvas), "--mermaid-out", str(diagram)]
    argv += ["--base-dir", str(folder)]
    for path in (canvas, diagram):
        with suppress(OSError):
            path.unlink()  # or an earlier attempt's files would pass for this one's
    if (_json_object(_run(argv, builder)) or {}).get("ok") is False:
        raise BuildFailed('the builder answered "ok": false; run it by hand on a trace to see why')
    _accept(canvas, diagram)
    return True


def _run(argv: list[str], builder: OutsideBuilder) -> bytes:
    """Its stdout. It prints to files, since waiting for a pipe to close would wait for its children too."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NOTIFY_", "WATCHDOG_"))}
    deadline = time.monotonic() + builder.timeout_ms / 1000
    with TemporaryFile() as stdout, TemporaryFile() as stderr:

        def printed_too_much() -> bool:
            return any(os.fstat(file.fileno()).st_size > builder.max_buffer_bytes for file in (stdout, stderr))

        try:
            process = Popen(
                argv, stdin=DEVNULL, stdout=stdout, stderr=stderr, env=environment, start_new_session=True, umask=0o077
            )
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise BuildFailed(f"cannot start {builder.command!r}: {cause}; check `command` in the config") from None
        with process:
            try:
                while (code := process.poll()) is None and time.monotonic() < deadline and not printed_too_much():
                    time.sleep(0.002)
            finally:
                # Also after a success, so that nothing it started goes on writing into a published receipt.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        if printed_too_much():
            raise BuildFailed(f"the builder printed over {builder.max_buffer_bytes} bytes; raise maxBufferBytes")
        if code is None:
            raise BuildFailed(f"the builder took over {builder.timeout_ms} ms; raise timeoutMs")
        if code:
            how = f"exited with code {code}" if code > 0 else f"was ended by signal {-code}"
            raise BuildFailed(f"the builder {how}; run it by hand on a trace to see why")
        stdout.seek(0)
        return stdout.read()


def _accept(canvas: Path, diagram: Path) -> None:
    try:
        for path in (canvas, diagram):
            if path.is_symlink() or not path.is_file() or not path.stat().st_size:
                raise BuildFailed(f"the builder did not write {path.name}; it must obey --out and --mermaid-out")
            path.chmod(0o600)
        if _json_object(canvas.read_bytes()) is None:
            raise BuildFailed(f"the builder's {canvas.name} is not a JSON object; run it by hand on a trace to see why")
    except OSError as error:
        raise BuildFailed(f"cannot read the builder's files: {error.strerror}") from None


def _json_object(data: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        return value if isinstance(value := json.loads(data), dict) else None
    return None
