"""`canvasd inbox` and `canvasd dismiss`: what needs the user now."""

import sys

import click

from canvasd.cli.options import command, filter_options, json_option, when
from canvasd.cli.reading import load_config, reading, say, say_json, warn
from canvasd.model.errors import UserError
from canvasd.model.filter import Filter
from canvasd.query import dismissals
from canvasd.query import inbox as entries
from canvasd.query.lookup import Lookup
from canvasd.views.alert import Alert, alert_of
from canvasd.views.digest import entry_document, inbox_view
from canvasd.views.screen import Screen
from canvasd.views.text import counted


@command("canvasd inbox", "canvasd inbox --count --project .")
@filter_options
@click.option("--count", is_flag=True, help="Print only how many there are.")
@click.option("--notify", is_flag=True, help="Send the list through notify.command, even an empty one.")
@json_option
@reading
def inbox(lookup: Lookup, screen: Screen, wanted: Filter, count: bool, notify: bool, as_json: bool) -> None:
    """List what needs you, from the last 14 days. An entry stays until it is answered, mended or dismissed."""
    threads = entries.inbox(lookup, wanted, screen.now)
    if notify:
        _send(alert_of(threads, lookup.id_of, screen))
    if count:
        say(str(len(threads)))
    elif as_json:
        for thread in threads:
            task = thread.account
            say_json(entry_document(task, thread, lookup.id_of(task), lookup.receipts_of(task)))
    elif notify:
        say(f"Sent a list of {len(threads)}.")  # a timer's output goes to the journal
    else:
        say(inbox_view(threads, lookup.id_of, screen) if threads else "Nothing needs you.")


def _send(alert: Alert) -> None:
    from canvasd.daemon.courier import deliver

    settings = load_config()
    if not settings.notify.command:
        raise UserError(f'{settings.path}: has no command to send with; add command = ["..."] under [notify]')
    if not settings.enabled:
        raise UserError(f"{settings.path}: is switched off, so nothing was sent; run `canvasd enable`")
    if problem := deliver(settings.notify.command, alert, shown=sys.stderr.isatty()):
        warn(f"{settings.path}: {problem}")
        sys.exit(1)


@command("canvasd dismiss 7f3a9c01", "canvasd dismiss --before 3d --undo")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Every entry.")
@click.option("--before", type=when, help="The entries that last stirred before this time.")
@click.option("--undo", is_flag=True, help="Put them back.")
@json_option
@reading
def dismiss(
    lookup: Lookup, screen: Screen, ids: list[str], everything: bool, before: float | None, undo: bool, as_json: bool
) -> None:
    """Take entries out of the inbox. One comes back only when a new run needs you."""
    if bool(ids) + everything + (before is not None) != 1:
        raise click.UsageError("give ids from `canvasd inbox`, or --all, or --before")
    known = [one for one in entries.needs(lookup, Filter(), screen.now) if one.why or (one.need and one.need.dismissed)]
    chosen = [entries.named(known, name) for name in ids] or [
        each for each in known if bool(each.why) != undo and (before is None or each.account.ended < before)
    ]
    names = {each.need.key: lookup.id_of(each.account) for each in chosen if each.need}
    dismissals.change(names, undo=undo)
    if as_json:
        say_json({"restored" if undo else "dismissed": list(names.values())})
    else:
        say(f"{'Put back' if undo else 'Dismissed'} {counted(len(names), 'task')}.")
