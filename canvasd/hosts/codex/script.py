"""Find the tool calls in a code-mode script, and their results in what it printed, without running it."""

import re
from itertools import pairwise, zip_longest
from typing import Any

from msgspec import Struct

from canvasd.hosts.values import digest, string
from canvasd.stores.parse import parse_object

MAX_CALLS = 200
MAX_HEADINGS = 32
MAX_INSERTED = 300  # the longest constant that is put into a template
COMPUTED = "${_}"  # stands for a part of a string that the script works out

_STRING = r""""(?>[^"\\]|\\.)*+"?|'(?>[^'\\\n]|\\.)*+'?|`(?>[^`\\]|\\.)*+`?"""
_SKIPPED = rf"{_STRING}|//[^\n]*+"  # matched so that nothing is found inside a string or a comment
_LITERAL = re.compile(_STRING, re.S)
_CALL = re.compile(rf"{_SKIPPED}|\btools\.(\w++)\s*+\(", re.S)
_RAW = re.compile(rf"\bString\.raw(`[^`]*+`)|{_SKIPPED}", re.S)
_BY_NAME = re.compile(r"""\btools\[["'](\w++)["']\]""")
_HIDDEN = re.compile(rf"{_SKIPPED}|(\btools\s*+\[|=\s*+tools\b(?!\.))", re.S)
_BRANCH = re.compile(rf"{_SKIPPED}|(\b(?:if|switch|try|catch|allSettled)\b|(?:&&|\|\||\?)\s*+(?:text\(|await\b))", re.S)
_FIELD = re.compile(
    rf"""["']?\b(?P<key>\w++)["']?\s*+:\s*+(?P<value>{_STRING}|[\w.]++)(?P<more>\s*+\+)?
       | [{{,]\s*+(?P<shorthand>cmd)(?=\s*+[,}}])
       | {_STRING}""",
    re.S | re.X,
)
_CONSTANT = re.compile(rf"\b(?:const|let|var)\s++(\w++)\s*+=\s*+({_STRING})(\s*+\+)?|{_SKIPPED}", re.S)
_ESCAPE_OR_SLOT = re.compile(r"\\(u[0-9a-fA-F]{4}|.)|\$\{([^{}]*+)\}", re.S)
_AS_JSON = re.compile(r'(?<!\\)"(exit_code|session_id)": ?(-?\d{1,18})')
_AS_A_LABEL = re.compile(r"\b(exit|session)(?:[_ ](?:code|id))?(?:[=:] ?| )(-?\d{1,18})\W{0,6}$", re.I | re.M)


def plain(script: str) -> str:
    """The same script, without two rarer ways of writing a string and a call."""
    script = _RAW.sub(lambda raw: raw[1].replace("\\", "\\\\") if raw[1] else raw[0], script)
    return _BY_NAME.sub(r"tools.\1", script)


def hides_calls(script: str) -> bool:
    return any(_HIDDEN.findall(script))


def inner_calls(script: str) -> list[tuple[str, dict[str, Any]]]:
    """Each call's name and literal arguments."""
    found = [call for call in _CALL.finditer(script) if call[1]][:MAX_CALLS]
    constants = {key: _text(literal, {}, more) for key, literal, more in _CONSTANT.findall(script) if key}
    calls: list[tuple[str, dict[str, Any]]] = []
    for call, later in zip_longest(found, found[1:]):
        tool, source = call[1], script[call.end() : later and later.start()]
        given = {"input": script} if tool == "apply_patch" else parse_object(source)
        calls.append((tool, given or _fields(source, constants)))
    return calls


def _fields(source: str, constants: dict[str, str]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    steps: list[dict[str, str]] = []
    for field in _FIELD.finditer(source):
        key, written = field["key"] or field["shorthand"], field["value"] or field["shorthand"] or ""
        if _LITERAL.match(written):
            value = _text(written, constants, field["more"])
        else:
            value = written if written.isdecimal() else constants.get(written, "")
        if value and key in ("step", "status"):
            if not steps or key in steps[-1]:
                steps.append({})
            steps[-1][key] = value
        elif value:
            arguments.setdefault(key, value)
    return arguments | {"plan": steps} if steps else arguments


def _text(literal: str, constants: dict[str, str], more: str | None = None) -> str:
    """The value of a JavaScript string. With `more`, the script adds something to its end."""

    def replace(part: re.Match[str]) -> str:
        if part[1] is None:
            value = constants.get(part[2].strip(), COMPUTED)
            return part[0] if literal[0] != "`" else value if len(value) <= MAX_INSERTED else COMPUTED
        if len(part[1]) > 1:
            return part[0].encode().decode("unicode_escape")
        return {"n": "\n", "t": "\t", "r": "\r"}.get(part[1], part[1])

    text = _ESCAPE_OR_SLOT.sub(replace, literal[1:-1]) + (COMPUTED if more else "")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the halves of an escaped emoji


class Printed(Struct):
    """What a script printed about one command."""

    output: str
    exit_code: int | None = None
    session: str = ""  # the command is still running, and is polled under this id


class Layout(Struct):
    """How a script prints its results."""

    headings: list[str]  # digests of the lines that it may put between them
    prints_json: bool  # and not only the commands' output, which may be JSON of any kind
    labels_codes: bool  # it prints exit codes or session ids in words of its own
    certain: int  # how many of its calls come before it branches or catches an error
    prints_those: bool
    cell: str = ""  # under which it goes on, if it is slow

    @classmethod
    def of(cls, script: str) -> "Layout":
        printing = script.partition("text(")[2]
        lines = (line.strip() for literal in _LITERAL.findall(printing) for line in _text(literal, {}).split("\n"))
        headings = [digest(line) for line in lines if line and COMPUTED not in line]
        labels_codes = ".exit_code" in printing or ".session_id" in printing
        prints_json = labels_codes or "stringify" in printing or ".output" not in printing
        head = script[: next((found.start() for found in _BRANCH.finditer(script) if found[1]), None)]
        return cls(headings[:MAX_HEADINGS], prints_json, labels_codes, len(inner_calls(head)), "text(" in head)

    def split(self, blocks: list[str], count: int, certain: int) -> list[Printed]:
        """One result for each of `count` commands, of which the first `certain` were reached.

        Where they cannot be told apart, each of those gets all the output.
        """
        output = "\n".join(blocks)
        marks = list(_AS_JSON.finditer(output)) if self.prints_json else []
        if len(marks) == count:
            return [_marked(mark, _json_output(output, mark.start())) for mark in marks]
        if marks and count == 1:  # the script polled the command itself
            return [_marked(marks[-1], "".join(_json_output(output, mark.start()) for mark in marks[-MAX_CALLS:]))]
        if self.prints_those and 0 < certain <= len(marks) < count:
            known = [_marked(mark, _json_output(output, mark.start())) for mark in marks[:certain]]
            return known + [Printed("")] * (count - certain)
        marks = list(_AS_A_LABEL.finditer(output)) if self.labels_codes else []
        if count == 1:
            return [_marked(marks[-1], output) if marks else Printed(output)]
        if len(marks) == count:
            return _between(marks, output)
        parts = blocks if len(blocks) == count else self._sections(output)
        return list(map(Printed, parts if len(parts) == count else [output] * certain + [""] * (count - certain)))

    def _sections(self, output: str) -> list[str]:
        sections: list[list[str]] = []
        for line in output.split("\n") if self.headings else []:
            if digest(line.strip()) in self.headings:
                sections.append([])
            elif sections:
                sections[-1].append(line)
        return ["\n".join(lines) for lines in sections]


def _between(marks: list[re.Match[str]], output: str) -> list[Printed]:
    """Labels follow their commands' output if the last one ends it. Otherwise they are headings."""
    bounds = [mark.end() for mark in marks]
    bounds = [*bounds, len(output)] if output[bounds[-1] :].strip() else [0, *bounds]
    return [_marked(mark, output[start:end]) for mark, (start, end) in zip(marks, pairwise(bounds), strict=True)]


def _marked(mark: re.Match[str], output: str) -> Printed:
    return Printed(output, int(mark[2])) if mark[1].lower().startswith("exit") else Printed(output, session=mark[2])


def _json_output(output: str, mark: int) -> str:
    """The `output` of the object around `mark`. The host may have cut the object short."""
    line = output[output.rfind("\n", 0, mark) + 1 :].partition("\n")[0]
    for text in (output[max(output.rfind("{", 0, mark), 0) :], line):
        if "output" in (printed := parse_object(text) or {}):
            return string(printed["output"])
    return line.replace("\\n", "\n") if '"output"' in line else output
