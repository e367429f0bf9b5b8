"""The `canvasd` command."""

import gc
import os
import sys

from canvasd.cli.root import cli
from canvasd.model.errors import UserError


def main() -> None:
    gc.set_threshold(20_000)  # at the default of 700, a short command spends a tenth of its time looking for cycles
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
