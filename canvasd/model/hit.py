"""What a search found."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from canvasd.model.account import Account, Thread


class Match(NamedTuple):
    field: str  # of the account, or else `label` or `excerpt`
    text: str
    node_id: str = ""


class Hit(NamedTuple):
    account: Account
    show_id: str
    matches: Sequence[Match]  # one for each thing that was asked for
    thread: Thread
    receipts: Mapping[str, bool] = {}
