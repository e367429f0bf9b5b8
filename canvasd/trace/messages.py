"""`traceMode = "messages"`: the chain of the last user and assistant messages."""

from itertools import pairwise

from canvasd.model.cut import CLOSING_BYTES, EXCERPT_BYTES, cut_line, cut_middle
from canvasd.model.policy import Policy
from canvasd.session.scrub import one_line
from canvasd.session.state import Session
from canvasd.trace.graph import Graph, Node


def message_graph(session: Session, policy: Policy) -> Graph:
    assert session.task
    nodes = [
        Node(
            f"m{number:03}_{message.role}",
            message.role,
            cut_line(f"{message.role}: {one_line(message.text)}", policy.max_label_chars),
            "done",
            cut_middle(message.text + "\n", CLOSING_BYTES if number == len(session.recent) else EXCERPT_BYTES),
            message.at,
        )
        for number, message in enumerate(session.recent, 1)
    ]
    edges = [(earlier.id, later.id, "next") for earlier, later in pairwise(nodes)]
    goal = session.task.goal
    title = cut_line(goal.subject, policy.max_label_chars)
    return Graph(goal.id.replace("goal_", "task-"), title, nodes, edges, nodes[-1].id if nodes else None)
