"""Evidence opens onto the cause, in other people's real sessions."""

from contextlib import closing

import pytest

from canvasd.model.events import JobEnded, Result
from canvasd.model.policy import Policy
from canvasd.pipeline.sources import catalogue
from canvasd.query.evidence import Resolver
from canvasd.redact.scrub import Scrubber
from tests.support import SHARED, shared

PROJECTS = sorted(path.name for path in SHARED.glob("real/*/"))


def failures(stream):
    """Each failed command's locator, as a receipt would keep it, and what it printed."""
    for events in stream.reader().read(stream, to_end=True):
        for event in events:
            if type(event) is Result and event.status == "failed":
                yield event.record.locate(event.call_id), event.output
            elif type(event) is JobEnded and event.failed:
                yield event.record.locate(), event.output


@pytest.mark.parametrize("project", PROJECTS or [""])
def test_each_failures_evidence_holds_its_lines(project):
    lacking, scrub = [], Scrubber(Policy().redact_patterns)
    with closing(catalogue(paths=[shared(f"real/{project}")])) as found, closing(Resolver([])) as resolver:
        for stream in (session.stream for session in found.found):
            for locator, output in failures(stream):
                evidence = resolver.resolve(stream.host.name, locator)
                lines = scrub.whole(output).splitlines()
                if evidence.status != "intact" or any(line.strip() not in (evidence.text or "") for line in lines):
                    lacking.append((locator.store.rpartition("/")[2], locator.position))
    assert lacking == []
