"""From decided runs to their receipts. `watch` and `scan` both publish through this."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from canvasd.hosts.reader import Stream
from canvasd.model.errors import BuildFailed
from canvasd.model.policy import Policy
from canvasd.pipeline.compose import draft_of, final_decision
from canvasd.pipeline.follower import Ended, bug_report
from canvasd.receipts.output import OutputFolder, Staged
from canvasd.receipts.stage import stage
from canvasd.stores.paths import printable
from canvasd.views.documents import summary_text

BUILD_FAILED = "build_failed"
BUG = "bug_in_canvasd"
BEYOND_RETENTION = "beyond_retention"


class Verdict(NamedTuple):
    id: str
    reason: str
    has_receipt: bool = False  # staged, or in place already
    staged: Staged | None = None
    problem: str | None = None  # why a run that qualifies has none


def describe_bug(stream: Stream, faults: list[str]) -> str:
    session = f", session {stream.session}" if stream.session else ""
    return f"{printable(stream.path)}{session}: {bug_report(faults)}"


class Publisher:
    """One batch of receipts. Closing it removes whatever was staged and not published."""

    def __init__(self, output: OutputFolder, policy: Policy, *, earliest: float = float("-inf")) -> None:
        """Runs that ended before `earliest` get no receipt, since retention would delete it at once."""
        self.output = output
        self._earliest = earliest
        self._policy = policy
        self._published = frozenset(output.ids())
        self._cleanup = ExitStack()
        self._scratch = ""

    def open(self) -> None:
        """Make the scratch folder, as the first receipt otherwise does. Raises OSError."""
        self._scratch = self._scratch or self._cleanup.enter_context(self.output.scratch())

    def prepare(self, ended: Ended) -> Verdict:
        """Stage the run's receipt, if it is due one. Raises OSError; any other failure costs only this run."""
        try:
            decision = final_decision(ended, self._published)
            if not decision.write or ended.id in self._published:
                return Verdict(ended.id, decision.reason, decision.write)
            if ended.ended_at < self._earliest:
                return Verdict(ended.id, BEYOND_RETENTION)
            draft = draft_of(ended, self._policy, self._published)
            self.open()
            staged = stage(draft, summary_text(draft.receipt), self._scratch, self._policy.builder)
            return Verdict(ended.id, decision.reason, True, staged)
        except OSError:
            raise
        except BuildFailed as error:
            return Verdict(ended.id, BUILD_FAILED, problem=f"run {ended.id} has no receipt: {error}")
        except Exception as error:
            return Verdict(ended.id, BUG, problem=describe_bug(ended.stream, [type(error).__name__]))

    def publish(self, staged: Sequence[Staged]) -> list[str]:
        """The names of the receipts that were new. Raises OSError."""
        return self.output.publish(staged) if staged else []

    def close(self) -> None:
        self._cleanup.close()
