"""The `canvasd` command."""

import os
import sys

from canvasd.cli.root import cli
from canvasd.model.errors import UserError


def main() -> None:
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
