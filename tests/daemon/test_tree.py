"""The timed rescan."""

import sys
import time

from canvasd.daemon.tree import Tree
from tests.samples import append


def test_on_macos_an_append_to_an_old_file_is_found_within_half_a_minute(tmp_path, monkeypatch):
    """Its file events tell nothing of a file that is held open, so only the rescan can."""
    monkeypatch.setattr(sys, "platform", "darwin")
    for number in range(3000):
        (tmp_path / f"{number}.jsonl").touch()
    time.sleep(0.05)
    tree = Tree(str(tmp_path), lambda _: True)
    oldest = min(tree.rescan(), key=lambda change: change.modified).name
    append(tmp_path / oldest, b"{}\n")
    assert oldest in {change.name for _ in range(7) for change in tree.rescan()}
