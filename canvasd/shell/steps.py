"""Follow a script as a shell would: variables, `cd`, branches, functions and `bash -c`, down to a list of steps."""

import re
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from canvasd.shell.places import MAX_PATH, join
from canvasd.shell.syntax import Script, Statement
from canvasd.shell.tables import CHECKS, EFFECTS, WRAPPERS
from canvasd.shell.wrappers import after_options, is_assignment, peel

MAX_SCRIPT = 200_000
MAX_CODE = 4_000  # characters that the parser is handed, prose aside
MAX_EFFORT = 3_000  # words that are followed, where a long one counts for several
MAX_STEPS = 200
MAX_WORDS = 200
MAX_DEPTH = 12

_VARIABLE = re.compile(r"\$(?P<bare>\w+)|\$\{(?P<braced>\w+)(?::?-(?P<default>[^{}$]*))?\}")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPE_IN_QUOTES = re.compile(r"""\\(["\\$`])""")
_SCRIPT_FLAG = re.compile(r"-[a-z]{0,4}c|-Command")
_SETTERS = frozenset({"", "export", "local", "readonly", "declare"})


@dataclass(slots=True, eq=False)
class Step:
    program: str
    words: list[str]  # from the program on, without their quotes
    text: str  # as typed
    body: str
    directory: str  # where `cd` has led so far
    conditional: bool  # it stands in a branch, so it may never have run
    masked: bool  # a pipe, a loop or a condition hides its exit code
    then: str = ";"  # the operator after it
    outputs: tuple[str, ...] = ()
    stem: str = field(init=False)  # with its subcommand or script: `git push`, `npm run dev`, `python tools/seed.py`

    def __post_init__(self) -> None:
        self.stem = self.program
        if self.program in EFFECTS.has_subcommands:
            rest = after_options(self.words[1:], EFFECTS.global_options)
            self.stem = " ".join([self.program, *rest[: 2 if rest[:1] == ["run"] else 1]])
        elif self.program in CHECKS.interpreters and len(self.words) > 1:
            self.stem = f"{self.program} {self.words[1].removeprefix('./')}"


def steps_of(source: str) -> tuple[list[Step], bool]:
    """Its steps, and whether they are all of them."""
    budget = _Budget(whole=len(source) <= MAX_SCRIPT)
    shell = _Shell(budget.parse(source[:MAX_SCRIPT]), budget)
    shell.block([shell.script.root])
    if shell.steps and shell.steps[-1].then != "&":
        shell.steps[-1].then = "" if budget.whole else ";"  # the exit code may be that of a step that was not read
    return shell.steps, budget.whole


@dataclass(slots=True)
class _Budget:
    """One command's, which the scripts and functions inside it share."""

    whole: bool
    code: int = MAX_CODE
    effort: int = MAX_EFFORT

    def parse(self, source: str) -> Script:
        script = Script(source, self.code)
        self.code -= len(script.code)
        self.whole &= script.whole
        return script

    def spend(self, text: str) -> str:
        self.effort -= 1 + len(text) // 100
        self.whole &= self.effort > 0
        return text


@dataclass(slots=True)
class _Shell:
    """A copy, made with `replace`, is a subshell: it adds to the same steps, and its `cd` and `set` end with it."""

    script: Script
    budget: _Budget
    steps: list[Step] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    functions: dict[str, Node] = field(default_factory=dict)
    directory: str = ""
    previous: str = ""
    pipefail: bool = False
    errexit: bool = False
    conditional: bool = False
    depth: int = 0

    def block(self, nodes: list[Node], *, conditional: bool = False, masked: bool = False) -> None:
        outer, start = self.conditional, len(self.steps)
        self.depth += 1
        fallback = False  # after `||`, up to the end of that pipeline
        for statement in self.script.statements(nodes):
            self.budget.spend(statement.body)
            if (first := len(self.steps)) >= MAX_STEPS or self.depth >= MAX_DEPTH or self.budget.effort <= 0:
                self.budget.whole = False
                break
            self.conditional = outer or conditional or fallback
            self._statement(statement)
            then = statement.then
            fallback = then == "||" or (fallback and then == "|")
            outputs = tuple(map(self._word, statement.outputs[:8]))
            for step in self.steps[first:]:
                step.outputs += outputs
                step.masked |= then == "|" and not self.pipefail
            if len(self.steps) > first:
                self.steps[-1].then = "&&" if then in ("", ";") and self.errexit else then or ";"
        for step in self.steps[start:]:
            step.masked |= masked
        self.conditional, self.depth = outer, self.depth - 1

    def _statement(self, statement: Statement) -> None:
        node = statement.parts[0]
        match node.type:
            case "subshell":
                replace(self).block(node.children)
            case "compound_statement" | "do_group" | "elif_clause" | "else_clause":
                self.block(node.children)
            case "function_definition":
                self.functions[self.script.text(node.named_children[0])] = node.named_children[-1]
            case "if_statement" | "while_statement":
                opens = next((at for at, child in enumerate(node.children) if child.type in ("then", "do_group")), 0)
                self.block(node.children[:opens], masked=True)
                self.block(node.children[opens:], conditional=True)
            case "for_statement" | "c_style_for_statement":
                self.block(node.children[-1:], masked=not self.errexit)
            case "case_statement":
                for item in node.named_children[1:]:
                    self.block(item.named_children[len(item.children_by_field_name("value")) :], conditional=True)
            case _:
                self._command(statement)

    def _command(self, statement: Statement) -> None:
        parts = statement.parts
        negated = parts[0].type == "!"
        typed = [word for part in parts[negated:] for word in self._words(part)][:MAX_WORDS]
        program, words = peel(typed)
        if program in _SETTERS:
            self._assign(typed, parts)
            return
        if function := self.functions.pop(program, None):  # gone while it runs, so it cannot call itself
            self.block([function])
            self.functions[program] = function
            return
        if program in WRAPPERS.shells and (source := _inline_script(words, statement.body)):
            inner = replace(self, script=self.budget.parse(source), functions={})
            inner._set_options(words)
            inner.block([inner.script.root])
            return
        if program in ("cd", "pushd", "popd"):
            path = next((word for word in words[1:] if word != "--"), "-" if program == "popd" else "~")
            self.previous, self.directory = self.directory, self.previous if path == "-" else join(self.directory, path)
        elif program == "set":
            self._set_options(words)
        elif program == "exit" and self.steps and self.steps[-1].then == "||" and words[1:] != ["0"]:
            self.steps[-1].then = "&&"  # `check || exit 1` hides nothing
        text = " ".join(map(self.script.text, parts))
        self.steps.append(Step(program, words, text, statement.body, self.directory, self.conditional, negated))

    def _set_options(self, words: list[str]) -> None:
        self.pipefail = self.pipefail or ("pipefail" in words and "+o" not in words)
        for word in words[1:3]:
            if word.startswith(("-e", "+e", "-xe", "-ue")):
                self.errexit = word[0] == "-"

    def _assign(self, words: list[str], parts: list[Node]) -> None:
        for name, _, value in (word.partition("=") for word in words if is_assignment(word)):
            self.variables[name] = "" if value.startswith("$(") else value[:MAX_PATH]
        first = len(self.steps)
        for part in parts:
            if captured := _descendant(part, "command_substitution"):
                replace(self).block(captured.children)
        for step in self.steps[first:]:
            step.outputs += ("/dev/null",)  # captured, so not shown

    def _words(self, node: Node) -> list[str]:
        word = self._word(node)
        return word.split() if self.script.code.startswith("$", node.start_byte) and word[:1] != "$" else [word]

    def _word(self, node: Node) -> str:
        kind, text = node.type, self.budget.spend(self.script.text(node))
        if kind == "word" and "\\" not in text:
            return text
        if kind in ("concatenation", "command_name", "variable_assignment"):
            return "".join(map(self._word, node.children))
        if kind in ("raw_string", "ansi_c_string"):
            return text.removeprefix("$")[1:-1]
        if "<<" in text and (body := self.script.heredoc_in(node)) is not None:  # "$(cat <<EOF ...)"
            return body
        text = _ESCAPE_IN_QUOTES.sub(r"\1", text[1:-1]) if kind == "string" else _ESCAPE.sub(r"\1", text)
        return _VARIABLE.sub(self._value, text, count=8)

    def _value(self, use: re.Match[str]) -> str:
        name = use["bare"] or use["braced"]
        return self.budget.spend(self.variables.get(name) or use["default"] or WRAPPERS.variables.get(name) or use[0])


def _descendant(node: Node, kind: str) -> Node | None:
    pending = [node]
    while pending and pending[-1].type != kind:
        pending += pending.pop().children
    return pending[-1] if pending else None


def _inline_script(words: list[str], body: str) -> str:
    for at, word in enumerate(words[1:6], 2):
        if _SCRIPT_FLAG.fullmatch(word):
            return words[at] if at < len(words) else ""
    return body if all(word.startswith("-") for word in words[1:]) else ""
