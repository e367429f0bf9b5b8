"""The schema of `receipt.json` and `trace.json`, for writing and reading alike.

Fields have defaults because older receipts, and openclaw-mem's traces, lack some of them.
"""

from msgspec import Struct, field

from canvasd.model.account import Account
from canvasd.model.record import Locator

FORMAT = 1


class Trigger(Struct):
    reason: str = ""
    matched: str | None = None
    boundary: str | None = None


class Receipt(Account, kw_only=True):
    """An account, frozen at a run's end."""

    format: int
    trigger: Trigger = field(default_factory=Trigger)
    previous: str | None = None
    supersedes: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    locators: dict[str, list[Locator]] = field(default_factory=dict)  # by node id

    @property
    def has_account(self) -> bool:
        """If not, `account.with_account` derives one from the trace."""
        return bool(self.task_id)


class Node(Struct, omit_defaults=True):
    id: str
    kind: str = ""
    label: str = ""
    state: str = ""
    summary: str | None = None
    detail: str | None = None  # a storyboard's second line: a failure's error, the attempts, a warning
    count: int | None = None  # how many steps a folded node stands for
    of: str | None = None  # the name of their group
    refs: list[str] = []


class Edge(Struct, array_like=True):
    start: str
    end: str
    label: str = ""


class TraceMeta(Struct):
    source: str = ""
    trace_mode: str = ""
    host: str = ""
    session_id: str | None = None
    session_key: str | None = None
    messages: int = 0
    caption: str | None = None  # the project and the date, over the diagram
    closing: str | None = None  # the node of the closing message
    constraints: list[str] = []
    # Only a storyboard has these. A row is read from left to right; the nodes of one column stand above each other.
    heading: str | None = None  # the task, its project, branch, date and state
    storyboard: list[list[list[str]]] = []  # rows of columns of node ids


class Trace(Struct, kw_only=True):
    task_id: str = ""
    nodes: list[Node]
    edges: list[Edge] = []
    meta: TraceMeta = field(default_factory=TraceMeta)

    def node(self, node_id: str | None) -> Node | None:
        return next((node for node in self.nodes if node.id == node_id), None)


class Draft(Struct):
    """A receipt's content, in memory. The canvas files are built from `trace` when it is written."""

    receipt: Receipt
    trace: Trace
    excerpts: dict[str, str]  # by node id
    # A live task can tell a brief more than a receipt stores:
    asides: list[str] = []  # what the agent found out on the way
    before: list[str] = []  # the session's earlier tasks

    @property
    def folder_name(self) -> str:
        """Nothing in it comes from a transcript's text, so no transcript can steer a path."""
        moment = self.receipt.ended_at[:19].replace(":", "-")
        return f"{moment}Z-{self.receipt.host}-{self.receipt.id}"


def ref_of(node_id: str) -> str:
    return f"refs/{node_id}.txt"
