"""`canvasd status`, and a bare `canvasd`."""

from msgspec import to_builtins

from canvasd.cli.options import command, config_file, json_option
from canvasd.cli.reading import say, say_json, terminal
from canvasd.service.status import current_status
from canvasd.views.status import overview_view, status_view


@command("canvasd status", "canvasd status --json | jq .problems")
@json_option
def status(as_json: bool) -> None:
    """Check the switch, the daemon and each source.

    Exits 1 if canvasd cannot do its job, and says why. For tasks that need you, see `canvasd digest`.
    """
    found = current_status(config_file())
    if as_json:
        say_json({"ok": not found.problems, **to_builtins(found)})
    else:
        say(status_view(found, terminal()))
    if found.problems:
        raise SystemExit(1)


def overview() -> None:
    say(overview_view(current_status(config_file()), terminal()))
