"""Parse a script with tree-sitter-bash, and lay each block out as statements in the order written.

The grammar's nesting of lists, pipelines and redirections is not the shell's: it hangs `b`'s redirection in
`a && b > log` on the whole list, and can run a long pipeline on into the next line. So only their order is used.
"""

from dataclasses import dataclass, field
from itertools import count

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_READS = 10_000  # recovering from a long run of syntax errors rereads the rest of the script for each

_BASH = Language(tree_sitter_bash.language())
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", ";;": ";", "&": "&"}
_FLATTENED = {"program", "list", "pipeline", "redirected_statement", "heredoc_redirect", "negated_command", "ERROR"}
_FLATTENED |= {"command", "declaration_command", "unset_command", "test_command", "variable_assignments"}
_IGNORED = {"comment", "heredoc_end", "file_descriptor", "<<", "<<-", "(", ")", "$(", "`", "{", "}"}
_IGNORED |= {"if", "then", "elif", "else", "fi", "while", "until", "do", "done"}


@dataclass(slots=True)
class Statement:
    parts: list[Node] = field(default_factory=list)  # a command's words, or one compound such as a loop
    outputs: list[Node] = field(default_factory=list)  # files that it redirects into
    body: str = ""  # its heredoc
    then: str = ""  # the operator after it: && || | & ; or nothing


class Script:
    def __init__(self, source: str) -> None:
        self.source = source
        # Only ASCII has a meaning to the shell. With one byte a character, a node's offsets index `source`, and the
        # grammar's scanner never meets the high code points on which it crashes.
        data, reads = source.encode("ascii", "replace"), count()
        tree = Parser(_BASH).parse(lambda at, _: data[at : at + 256] if next(reads) < MAX_READS else b"")
        self.root = tree.root_node

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte]

    def statements(self, nodes: list[Node]) -> list[Statement]:
        found = [Statement()]
        fed = found[0]  # the statement that the coming heredoc belongs to
        pending, end = nodes[::-1], 0
        while pending:
            node, last = pending.pop(), found[-1]
            kind = node.type
            if kind in _FLATTENED:
                pending += node.children[::-1]
                continue
            if kind in _OPERATORS:
                last.then = last.then or _OPERATORS[kind]
            elif kind == "heredoc_start":
                fed = last
                if node.parent and node.parent.is_error:  # its text would be read as commands
                    break
            elif kind == "heredoc_body":
                fed.body = self.text(node).removesuffix("\n")
            elif kind == "file_redirect":
                targets = node.children_by_field_name("destination")
                if targets and targets[0].type != "number" and ">" in self.text(node)[:3]:
                    last.outputs.append(targets[0])
                pending += targets[:0:-1]  # in `a > log b`, b is an argument
            elif kind not in _IGNORED and kind != "herestring_redirect":
                if last.then or (last.parts and "\n" in self.source[end : node.start_byte].replace("\\\n", "")):
                    last.then = last.then or ";"
                    found.append(Statement())
                found[-1].parts.append(node)
            end = node.end_byte if kind != "file_redirect" or not targets else targets[0].end_byte
        return [statement for statement in found if statement.parts]
