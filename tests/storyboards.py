"""Storyboards written by hand. A node is (kind, label), then perhaps its state, detail and summary."""

from itertools import pairwise, product

from canvasd.model.receipt import Edge, Node, Trace, TraceMeta


def storyboard(*rows, loops=(), heading="A task"):
    """A column is a node or a list of them. Ids tell the place: r0c2 is third in the first row, and r0c2x below it."""
    trace = Trace(task_id="task", nodes=[], meta=TraceMeta(heading=heading))
    for y, row in enumerate(rows):
        columns = []
        for x, column in enumerate(row):
            nodes = [_node(f"r{y}c{x}{'x' * n}", *each) for n, each in enumerate(_listed(column))]
            trace.nodes += nodes
            columns.append([node.id for node in nodes])
        trace.edges += [Edge(*pair) for left, right in pairwise(columns) for pair in product(left, right)]
        trace.meta.storyboard.append(columns)
    trace.edges += [Edge(above[-1][0], below[0][0]) for above, below in pairwise(trace.meta.storyboard)]
    trace.edges += [Edge(*loop) for loop in loops]
    return trace


def _listed(column):
    return column if isinstance(column, list) else [column]


def _node(node_id, kind, label, state="done", detail=None, summary=None):
    return Node(node_id, kind, label, state, summary, detail, refs=[f"refs/{node_id}.txt"])


def retries():
    return storyboard(
        [
            ("goal", "Uploads hammer the server when it is down. Back off between retries", "running"),
            ("edit", "edit upload.py, config.py"),
            ("check", "pytest tests/test_upload.py", "done", "failed twice, then passed"),
            ("reply", "Retries now wait 1, 2 and 4 seconds"),
        ],
        [
            ("request", "Add jitter too, and never retry a 4xx"),
            ("edit", "edit upload.py"),
            [
                ("check", "ruff check", "failed", "red before this work", "left_red"),
                ("check", "mypy shop", "failed", "upload.py:41: Missing return statement"),
            ],
            ("reply", "Jitter is in. All checks pass", "done", "⚠ mypy last failed"),
        ],
        [
            ("request", "Open a PR and write a handoff"),
            ("commit", "commit 9c1e4ab"),
            ("shipment", "Opened PR 212"),
            ("check", "CI", "unknown"),
            ("open", "Load test on staging", "pending"),
        ],
        loops=[("r0c2", "r0c1", "assert 0 == 2")],
        heading="Back off between upload retries · shop · fix/retry · 2026-12-29 · failing",
    )
