"""What canvasd makes of a transcript, without writing anything."""

import time
from contextlib import closing
from pathlib import Path

from canvasd.index.file import Index
from canvasd.model.filter import Filter
from canvasd.model.policy import Notify, Policy, Source
from canvasd.pipeline.compose import draft_of
from canvasd.pipeline.history import Troubles, past_runs
from canvasd.pipeline.sources import catalogue
from canvasd.pipeline.workers import Workers
from canvasd.query.live import LiveTasks


def drafts(path, **policy):
    """The receipt of every run that the policy would write."""
    chosen, troubles = Policy(**policy), Troubles()
    with closing(catalogue(paths=[Path(path)])) as found:
        runs = (ended for session in found.since(None) for ended in past_runs(session.stream, chosen, troubles))
        written = [draft_of(ended, chosen) for ended in runs if ended.decision.write]
    assert not troubles.problems
    return written


def threads_in(**homes):
    """The threads in the given hosts' folders, as the digest has them."""
    live = LiveTasks(
        [Source(host.replace("_", "-"), path) for host, path in homes.items()], Policy(), Index(None), Workers()
    )
    found = live.threads(Filter(), [], time.time(), Notify())
    assert not live.problems
    return found
