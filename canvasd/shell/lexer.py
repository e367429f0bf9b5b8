"""Split a script into simple commands.

`shlex` raises on half-quoted text, knows no heredocs and is many times slower. This reads any string, and guesses
where a shell would refuse.
"""

import re
from dataclasses import dataclass, field

MAX_SCRIPT = 200_000
MAX_CODE = 8_000  # what is left once heredoc bodies are set aside
MAX_HEREDOCS = 16
MAX_SEGMENTS = 200

_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]?(['"\\]?)([A-Za-z_][\w.-]{0,40})['"]?""")
_BODY_MARK = re.compile(r"<<\0(\d\d)")
_TOKEN = re.compile(
    r"""[ \t\r]*(?:
        (\d?>>?[&|]?|&>>?|<<<|<<\0\d\d|<(?!\())
      | (&&|\|[|&]?|[;&\n()])
      | \#[^\n]*
      | ((?: [^\s'"\\;&|()<>$`]+
           | '[^']*'?
           | "(?:[^"\\]+|\\.?)*"?
           | [$<]\((?:[^()]+|\([^()]*\)?)*\)?
           | `[^`]*`?
           | \\.?
           | \$
        )+)
      | .|\Z
    )""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'?|"((?:[^"\\]+|\\.?)*)"?|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r"""\\(["\\$`])""")
_needs_lexing = re.compile(r"""['"\\;&|()<>`#\n]""").search


@dataclass(slots=True)
class Segment:
    words: list[str] = field(default_factory=list)
    outputs: tuple[str, ...] = ()  # files that it redirects into
    body: str = ""  # its heredoc
    then: str = ""  # the operator after it: && || ; | & ( ) or nothing


def split(script: str) -> list[Segment]:
    if not _needs_lexing(script, 0, MAX_CODE):
        return [Segment(script[:MAX_CODE].split())]
    code, bodies = _lift_heredocs(script[:MAX_SCRIPT]) if "<<" in script else (script, [])
    segment = Segment()
    segments = [segment]
    redirect = ""
    for arrow, operator, word in _TOKEN.findall(code[:MAX_CODE].replace("\\\n", " ")):
        if word:
            if "'" in word or '"' in word or "\\" in word:
                word = _unquote(word)
            if "\0" in word:  # "$(cat <<EOF ... )" stands for its body
                word = _body(word, bodies) or word
            if not redirect:
                segment.words.append(word)
            elif ">" in redirect and not (redirect[-1] == "&" and len(word) == 1):
                segment.outputs += (word,)
            redirect = ""
        elif operator:
            redirect = ""
            if operator == "\n" and not segment.words and (len(segments) == 1 or segments[-2].then != ")"):
                continue
            segment.then = ";" if operator == "\n" else "|" if operator == "|&" else operator
            if len(segments) == MAX_SEGMENTS:
                break
            segment = Segment()
            segments.append(segment)
        elif "\0" in arrow:
            segment.body = _body(arrow, bodies)
        elif arrow:
            redirect = arrow
    return segments


def _unquote(word: str) -> str:
    inner = word[1:-1]
    if word[0] == word[-1] and word[0] in "'\"" and word[0] not in inner and "\\" not in inner:
        return inner
    return _QUOTED.sub(lambda part: part[1] or part[3] or _ESCAPED.sub(r"\1", part[2] or ""), word)


def _body(text: str, bodies: list[str]) -> str:
    mark = _BODY_MARK.search(text)
    return bodies[int(mark[1])] if mark and int(mark[1]) < len(bodies) else ""


def _lift_heredocs(script: str) -> tuple[str, list[str]]:
    """Swap each heredoc for a numbered mark, so that its body is never read as commands."""
    bodies: list[str] = []
    at = 0
    for _ in range(MAX_HEREDOCS):
        opener = _HEREDOC.search(script, at, MAX_CODE)
        if opener is None or (start := script.find("\n", opener.end())) == -1:
            return script, bodies
        closer = re.compile(rf"\n[ \t]*{re.escape(opener[2])}(?=[)\"\r]*$)", re.MULTILINE).search(script, start)
        at = opener.start() + 2
        if closer is None and not (opener[1] or opener[2].isupper()):
            continue  # a shift, as in `1 << bits`
        stop, resume = closer.span() if closer else (len(script), len(script))
        mark = f"<<\0{len(bodies):02}"
        bodies.append(script[start + 1 : stop])
        script = script[: opener.start()] + mark + script[opener.end() : start] + script[resume:]
    unread = _HEREDOC.search(script, at, MAX_CODE)
    return script[: unread.start()] if unread else script, bodies
