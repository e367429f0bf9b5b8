"""From decided runs to their receipts. `watch` and `scan` both publish through this."""

from contextlib import ExitStack
from typing import NamedTuple

from msgspec import Struct

from canvasd.model.decision import Decision
from canvasd.model.errors import BuildFailed
from canvasd.model.policy import Policy
from canvasd.pipeline.compose import draft_of, final_decision
from canvasd.pipeline.follower import Ended
from canvasd.pipeline.history import describe_bug
from canvasd.receipts.output import OutputFolder, Staged
from canvasd.receipts.stage import stage
from canvasd.views.documents import summary_text
from canvasd.views.page import receipt_page

BUILD_FAILED = "build_failed"
BUG = "bug_in_canvasd"
BEYOND_RETENTION = "beyond_retention"


class Prepared(NamedTuple):
    id: str
    reason: str
    has_receipt: bool = False  # staged, or in place already
    staged: Staged | None = None
    problem: str | None = None  # why a run that qualifies has none


class PastRun(Struct, array_like=True):
    """All that a later `scan` needs in order to pass over a run."""

    id: str
    ended_at: float
    write: bool
    reason: str
    former_ids: list[str]

    @classmethod
    def of(cls, ended: Ended) -> "PastRun":
        return cls(ended.id, ended.ended_at, ended.decision.write, ended.decision.reason, ended.former_ids)


class Publisher:
    """Stages one batch of receipts for the output folder. Closing it removes whatever was not published."""

    def __init__(self, output: OutputFolder, policy: Policy, *, earliest: float = float("-inf")) -> None:
        """Runs that ended before `earliest` get no receipt, since retention would delete it at once."""
        self._output, self._policy, self._earliest = output, policy, earliest
        self._published = frozenset(output.ids())
        self._cleanup = ExitStack()
        self._scratch = ""

    def open(self) -> None:
        """Make the scratch folder, as the first receipt otherwise does. Raises OSError."""
        self._scratch = self._scratch or self._cleanup.enter_context(self._output.scratch())

    def passed_over(self, run: PastRun) -> Prepared | None:
        """None if it is due a receipt."""
        decision = final_decision(Decision(run.write, run.reason), run.former_ids, self._published)
        if not decision.write or run.id in self._published:
            return Prepared(run.id, decision.reason, decision.write)
        return Prepared(run.id, BEYOND_RETENTION) if run.ended_at < self._earliest else None

    def prepare(self, ended: Ended) -> Prepared:
        """Stage the run's receipt, if it is due one. Raises OSError; any other failure costs only this run."""
        try:
            if prepared := self.passed_over(PastRun.of(ended)):
                return prepared
            draft = draft_of(ended, self._policy, self._published)
            self.open()
            views = {"summary.txt": summary_text(draft.receipt), "receipt.html": receipt_page(draft)}
            staged = stage(draft, views, self._scratch, self._policy.builder)
            return Prepared(ended.id, draft.receipt.trigger.reason, True, staged)
        except OSError:
            raise
        except BuildFailed as error:
            return Prepared(ended.id, BUILD_FAILED, problem=f"run {ended.id} has no receipt: {error}")
        except Exception as error:
            return Prepared(ended.id, BUG, problem=describe_bug(ended.stream, [type(error).__name__]))

    def close(self) -> None:
        self._cleanup.close()
