"""The `canvasd` command."""

import os
import sys

from canvasd.model.errors import UserError


def main() -> None:
    try:
        try:
            _run(sys.argv[1:])
        finally:
            sys.stdout.flush()
    except UserError as error:
        print(f"canvasd: {error}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:
        # The reader has what it wanted. Without this, Python complains when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit("\nAborted!")  # as click says it


def _run(arguments: list[str]) -> None:
    # Programs call `build` once for each trace, and importing click would add a fifth to each call.
    if "build" in arguments[:2]:
        from canvasd.cli import plain_build

        if request := plain_build.request_in(arguments):
            plain_build.run(request)
            return
    from canvasd.cli.root import cli

    cli.main(arguments, prog_name="canvasd")
