"""Follow a script as a shell would: variables, `cd`, subshells and `bash -c`, down to a flat list of steps."""

import re
from dataclasses import dataclass

from canvasd.shell.lexer import MAX_CODE, MAX_SEGMENTS, Segment, split
from canvasd.shell.wrappers import is_assignment, peel

MAX_DEPTH = 3
MAX_PATH = 400
SHELLS = frozenset({"bash", "sh", "zsh", "dash", "fish", "pwsh", "powershell"})

_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^{}$]*))?\})")
_SCRIPT_FLAG = re.compile(r"-[a-z]{0,4}c|-Command")
_SETTERS = frozenset({"", "export", "local", "readonly", "declare"})
_USUAL_VALUES = {"PYTHON": "python", "PY": "python", "MAKE": "make", "CC": "cc", "CXX": "c++", "CARGO": "cargo"}


@dataclass(slots=True)
class Step:
    program: str
    words: list[str]  # as typed, from the program on
    outputs: tuple[str, ...]
    body: str
    then: str  # the operator after it
    directory: str  # where `cd` has led so far
    masked: bool  # a pipe hides its exit code


def steps_of(script: str) -> list[Step]:
    walk = _Walk()
    walk.follow(script, 0)
    if walk.steps and walk.steps[-1].then != "&":
        walk.steps[-1].then = ""
    return walk.steps


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~", "$")) or path[1:2] == ":"


def join(directory: str, path: str) -> str:
    """Join and tidy two paths without asking the file system. The current folder is the empty string."""
    whole = path if is_absolute(path) or not directory else f"{directory}/{path}"
    parts: list[str] = []
    for part in whole[:MAX_PATH].split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return "/" * whole.startswith("/") + "/".join(parts)


class _Walk:
    __slots__ = ("budget", "directory", "errexit", "pipefail", "previous", "steps", "variables")

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.variables: dict[str, str] = {}
        self.directory = self.previous = ""
        self.pipefail = self.errexit = False
        self.budget = MAX_SEGMENTS

    def follow(self, script: str, depth: int) -> None:
        groups: list[tuple[str, int]] = []
        first = len(self.steps)  # the first step that the coming operator applies to
        closed = False
        for segment in split(script):
            self.budget -= 1
            if self.budget < 0:
                return
            if segment.words or not closed:
                first = len(self.steps)
            if segment.words:
                self._run(segment, depth)
            elif closed and segment.outputs:
                for step in self.steps[first:]:
                    step.outputs += segment.outputs[:1]
            then = segment.then
            closed = then == ")"
            if then == "(":
                groups.append((self.directory, len(self.steps)))
            elif closed:
                if groups:
                    self.directory, first = groups.pop()
            elif then and len(self.steps) > first:
                self.steps[-1].then = "&&" if then == ";" and self.errexit else then
                if then == "|" and not self.pipefail:
                    for step in self.steps[first:]:
                        step.masked = True

    def _run(self, segment: Segment, depth: int) -> None:
        typed = segment.words
        if self.variables or typed[0].startswith("$"):
            typed = self._expand(typed)
        program, words = peel(typed)
        if program in _SETTERS:
            self._assign(typed, depth)
            if not segment.outputs:
                return
        elif program in ("cd", "pushd", "popd"):
            path = next((word for word in words[1:] if word != "--"), "-" if program == "popd" else "~")
            self.previous, self.directory = self.directory, self.previous if path == "-" else join(self.directory, path)
        elif program == "set":
            self._set_options(words)
        elif program == "exit" and self.steps and self.steps[-1].then == "||" and words[1:] != ["0"]:
            self.steps[-1].then = "&&"  # `check || exit 1` hides nothing
        elif program in SHELLS and depth < MAX_DEPTH and (script := _inline_script(words, segment.body)):
            outer = self.directory, self.pipefail, self.errexit
            self._set_options(words)
            self.follow(script, depth + 1)
            self.directory, self.pipefail, self.errexit = outer
            return
        self.steps.append(Step(program, words, segment.outputs, segment.body, ";", self.directory, False))

    def _set_options(self, words: list[str]) -> None:
        self.pipefail = self.pipefail or ("pipefail" in words and "+o" not in words)
        for word in words[1:3]:
            if word.startswith(("-e", "+e", "-xe", "-ue")):
                self.errexit = word[0] == "-"

    def _assign(self, words: list[str], depth: int) -> None:
        for word in words:
            if is_assignment(word):
                name, _, value = word.partition("=")
                if not value.startswith("$("):
                    self.variables[name] = value[:MAX_PATH]
                elif depth < MAX_DEPTH and self.budget > 0:
                    first = len(self.steps)
                    self.follow(value[2:].removesuffix(")"), depth + 1)
                    for step in self.steps[first:]:
                        step.outputs += ("/dev/null",)  # captured, so not shown

    def _expand(self, words: list[str]) -> list[str]:
        expanded: list[str] = []
        room = MAX_CODE
        for word in words:
            if "$" in word and room > 0:
                value = _VARIABLE.sub(self._value, word, count=8)
                room -= len(value)
                expanded += value.split() if value != word and word[0] == "$" else [value]
            else:
                expanded.append(word)
        return expanded

    def _value(self, use: re.Match[str]) -> str:
        name = use[1] or use[2]
        return self.variables.get(name) or use[3] or _USUAL_VALUES.get(name) or use[0]


def _inline_script(words: list[str], body: str) -> str:
    for at, word in enumerate(words[1:6], 2):
        if _SCRIPT_FLAG.fullmatch(word):
            return words[at] if at < len(words) else ""
    return body if all(word.startswith("-") for word in words[1:]) else ""
