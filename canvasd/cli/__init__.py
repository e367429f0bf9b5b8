"""The `canvasd` command."""

import atexit
import gc
import os
import sys

from canvasd.cli.root import cli
from canvasd.model.errors import UserError


def main() -> None:
    # Left as it is, the garbage collector takes a sixth of a short command's time: half as it starts, half at its exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        try:
            cli.main(prog_name="canvasd")
        finally:
            sys.stdout.flush()
    except UserError as error:
        print(f"canvasd: {error}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:
        # The reader has what it wanted. Without this, Python complains when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
