"""Reading on from a snapshot gives what reading straight through gives."""

from contextlib import closing

import pytest

from canvasd.model.policy import Policy
from canvasd.pipeline import snapshot
from canvasd.pipeline.compose import draft_of
from canvasd.pipeline.follower import Follower
from canvasd.pipeline.sources import catalogue
from tests.captures import CAPTURES, Capture
from tests.support import shared

POLICY = Policy()


def drafts(runs):
    return [repr(draft_of(ended, POLICY)) for ended in runs]


def in_smallest_steps(stream):
    follower, found = Follower(stream, POLICY), []
    while True:
        found += drafts(follower.runs(keep_going=lambda: False))
        saved, follower = follower, Follower(stream, POLICY)
        snapshot.restore(follower, snapshot.dump(saved))
        assert (follower.reader, follower.fold.session) == (saved.reader, saved.fold.session)
        if saved.caught_up:
            return found + drafts(follower.runs(to_end=True))


def check_every_session(folder):
    with closing(catalogue(paths=[folder])) as sessions:
        assert sessions.found
        for stream in (session.stream for session in sessions.found):
            assert in_smallest_steps(stream) == drafts(Follower(stream, POLICY).runs(to_end=True))


@pytest.mark.parametrize("name", CAPTURES or ["hosts"])
def test_each_hosts_recorded_output(name, tmp_path):
    check_every_session(Capture(name).lay_out(tmp_path))


def test_real_sessions():
    check_every_session(shared("real/jdx+hk"))
