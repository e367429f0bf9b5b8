"""Patterns, weights and schemas load on first use, which would hold up the first receipt."""

from collections.abc import Iterable

from canvasd import canvas
from canvasd.hosts.reader import Reader
from canvasd.model.policy import Policy
from canvasd.pipeline.compose import compose
from canvasd.pipeline.follower import Follower
from canvasd.pipeline.sample import sample_stream


def rehearse(policy: Policy, readers: Iterable[Reader]) -> None:
    """Take the sample session through every stage, in memory."""
    follower = Follower(sample_stream(), policy)
    for ended in follower.runs():
        canvas.build(compose(ended, policy).trace, lambda _: True)
