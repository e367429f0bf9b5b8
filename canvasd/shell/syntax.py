"""Parse a script with tree-sitter-bash, and lay each block out as statements in the order written.

The grammar's nesting of lists, pipelines and redirections is not the shell's: it hangs `b`'s redirection in
`a && b > log` on the whole list, and can run a long pipeline on into the next line. So only their order is used.
"""

from dataclasses import dataclass, field
from itertools import count

from tree_sitter import Language, Node, Parser

from canvasd.shell.outline import outline_of

MAX_READS = 400  # recovering from a run of syntax errors rereads the rest of the script for each

_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", ";;": ";", "&": "&"}
_FLATTENED = {"program", "list", "pipeline", "redirected_statement", "negated_command", "ERROR"}
_FLATTENED |= {"command", "declaration_command", "unset_command", "test_command", "variable_assignments"}
_IGNORED = {"comment", "file_descriptor", "herestring_redirect", "(", ")", "$(", "`", "{", "}"}
_IGNORED |= {"if", "then", "elif", "else", "fi", "while", "until", "do", "done"}


@dataclass(slots=True)
class Statement:
    parts: list[Node] = field(default_factory=list)  # a command's words, or one compound such as a loop
    outputs: list[Node] = field(default_factory=list)  # files that it redirects into
    body: str = ""  # its heredoc
    then: str = ""  # the operator after it: && || | & ; or nothing


def _parser() -> Parser:
    import tree_sitter_bash  # slow to import, and most starts parse nothing

    return Parser(Language(tree_sitter_bash.language()))


class Script:
    def __init__(self, source: str, room: int) -> None:
        """The parser is handed `room` characters at most."""
        self._outline = outline = outline_of(source, room)
        self.code = outline.code
        # Only ASCII has a meaning to the shell. With one byte a character, a node's offsets index `code`, and the
        # grammar's scanner never meets the high code points on which it crashes.
        data, reads = self.code.encode("ascii", "replace"), count()
        self.root = _parser().parse(lambda at, _: data[at : at + 128] if next(reads) < MAX_READS else b"").root_node
        self.whole = outline.whole and next(reads) <= MAX_READS and not self.root.has_error

    def text(self, node: Node) -> str:
        start, end, places = node.start_byte, node.end_byte, self._outline.places
        return self._outline.source[places[start] : places[end - 1] + 1] if start < end else ""

    def heredoc_in(self, node: Node) -> str | None:
        places, bodies = self._outline.places[node.start_byte : node.end_byte], self._outline.bodies
        return next((bodies[at] for at in places if at in bodies), None) if bodies else None

    def statements(self, nodes: list[Node]) -> list[Statement]:
        found = [Statement()]
        pending, end = nodes[::-1], 0
        while pending:
            node, last = pending.pop(), found[-1]
            kind = node.type
            if kind in _FLATTENED:
                pending += node.children[::-1]
                continue
            if kind in _OPERATORS:
                last.then = last.then or _OPERATORS[kind]
            elif kind == "file_redirect":
                last.body = self.heredoc_in(node) or last.body
                targets = node.children_by_field_name("destination")
                if targets and targets[0].type != "number" and ">" in self.text(node)[:3]:
                    last.outputs.append(targets[0])
                pending += targets[:0:-1]  # in `a > log b`, b is an argument
            elif kind not in _IGNORED:
                if last.then or (last.parts and "\n" in self.code[end : node.start_byte].replace("\\\n", "")):
                    last.then = last.then or ";"
                    found.append(Statement())
                found[-1].parts.append(node)
            end = node.end_byte if kind != "file_redirect" or not targets else targets[0].end_byte
        return [statement for statement in found if statement.parts]
