"""`traceMode = "messages"`: the chain of the last user and assistant messages."""

from itertools import pairwise

from canvasd.model.cut import CLOSING_BYTES, EXCERPT_BYTES, cut_line, cut_middle
from canvasd.model.receipt import Edge, Node
from canvasd.redact.scrub import one_line
from canvasd.session.facts import Message
from canvasd.trace.nodes import Drawn, Sheet


def message_chain(messages: list[Message], label_chars: int) -> Sheet:
    sheet = Sheet()
    for number, message in enumerate(messages, 1):
        label = cut_line(f"{message.role}: {one_line(message.text)}", label_chars)
        excerpt = cut_middle(message.text + "\n", CLOSING_BYTES if number == len(messages) else EXCERPT_BYTES)
        sheet.closing = f"m{number:03}_{message.role}"
        sheet.drawn.append(Drawn(Node(sheet.closing, message.role, label, "done"), excerpt, message.at))
    sheet.edges = [Edge(earlier.node.id, later.node.id, "next") for earlier, later in pairwise(sheet.drawn)]
    return sheet
