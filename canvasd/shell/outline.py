"""A script without its prose: no quoted text, comments or heredocs. Only this, cut short, goes to the parser.

The grammar takes quadratic time and memory over some code, reads a heredoc as code after a small mistake, and
loses its way when two start on one line. Prose is what makes an ordinary command long.
"""

import re
from dataclasses import dataclass, field
from itertools import count

MAX_FORKS = 250  # pipes, backticks and brackets, at each of which the parser may weigh all those before it again

_DELIMITER = r"""'[^'\n]{0,99}'|"[^"\n]{0,99}"|\\?[^\s\d'"<>()|&;][^\s'"<>()|&;]{0,99}"""
_IN_CODE = re.compile(
    rf"""(?P<quoted>\$'(?>[^'\\]++|\\.)*+'|'[^']*+') | (?<![^\s;&|(])(?P<comment>\#[^\n]*)
    | (?<![^\s=])@(?P<powershell>['"])\r?\n | <<(?P<tabs>-)?[ \t]*(?P<delimiter>{_DELIMITER})
    | \\. | <<< | \(\([^()\n]{{0,200}}\)\) | ["'()|`[{{\n]""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r'(?>[^"\\$]++|\\.|\$(?!\())*+', re.DOTALL)


@dataclass(slots=True)
class Outline:
    source: str
    room: int
    places: list[int] = field(default_factory=list)  # where each of its characters stands in the source
    bodies: dict[int, str] = field(default_factory=dict)  # of heredocs, by the place of the `<` that is left of each
    whole: bool = True

    @property
    def code(self) -> str:
        return "".join([self.source[at] for at in self.places])

    def keep(self, start: int, end: int) -> None:
        stop = min(end, start + self.room - len(self.places))
        self.places += range(start, stop)
        self.whole &= stop == end


def outline_of(source: str, room: int) -> Outline:
    outline, at, forks = Outline(source, room), 0, count()
    opened: list[str] = []  # the double quotes and brackets around this place
    waiting: list[re.Match[str]] = []  # heredocs that start on the next line
    while outline.whole and (token := _IN_CODE.search(source, at)):
        start, end = token.span()
        outline.keep(at, start)
        if token["quoted"]:
            outline.keep(start, source.index("'", start) + 1)
            outline.keep(end - 1, end)
        elif quote := token["powershell"]:  # its heredoc, from @' to '@, is left as ''
            closing = source.find(f"\n{quote}@", start)
            outline.whole &= closing != -1
            outline.keep(start + 1, start + 2)
            outline.keep(closing + 1, closing + 2)
            end = closing + 3
        elif token["delimiter"]:  # `<<EOF` is left as `<EOF`
            outline.keep(start, start + 1)
            outline.keep(token.start("delimiter"), end)
            waiting.append(token)
        elif not token["comment"]:
            outline.keep(start, end)
        at = end
        if token[0] == "\n":
            while waiting:
                at = _take_body(outline, waiting.pop(0), at, enclosed=bool(opened))
        elif token[0] in ('"', ")") and opened[-1:] == [token[0]]:
            opened.pop()
        elif token[0] in ('"', "("):
            opened.append('"' if token[0] == '"' else ")")
        elif token[0] == "'" or (token[0] in "|`[{" and next(forks) >= MAX_FORKS):  # a lone quote is never closed
            outline.whole = False
        if opened[-1:] == ['"'] and (text := _IN_QUOTES.match(source, at)):
            at = text.end()
    outline.keep(at, len(source) if outline.whole else at)
    outline.whole &= '"' not in opened
    return outline


def _take_body(outline: Outline, heredoc: re.Match[str], start: int, *, enclosed: bool) -> int:
    """Returns where the code goes on."""
    source, word = outline.source, re.escape(heredoc["delimiter"].strip("'\"\\"))
    margin, after = r"\t*" if heredoc["tabs"] else "", r"\r?$|\)" if enclosed else r"\r?$"
    closing = re.compile(rf"\n{margin}{word}(?={after})", re.MULTILINE).search(source, start - 1)
    outline.bodies[heredoc.start()] = source[start : closing.start() if closing else None]
    outline.whole &= closing is not None
    return closing.end() if closing else len(source)
