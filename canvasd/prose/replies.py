"""What a reply comes to, and how it ends."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple, get_args

from canvasd.model.cut import cut_words
from canvasd.prose import message
from canvasd.prose.cues import cue
from canvasd.prose.message import Sentence
from canvasd.prose.prompts import short_paths

MAX_ASKS = 300

_START, _END = 1200, 1500  # characters in which a reply opens and closes

# By rising weight. `leave` is an offer to go on, and `gate` any other question of how to.
AskKind = Literal["chat", "offer", "question", "leave", "gate", "needs"]
_WEIGHTS = get_args(AskKind)


class Ask(NamedTuple):
    kind: AskKind
    text: str


@lru_cache(maxsize=64)
def closing_ask(reply: str) -> Ask | None:
    """The question, offer or request in its last two paragraphs."""
    sentences = message.end(reply, _END)
    closing = [one for one in sentences if one.line.paragraph >= sentences[-1].line.paragraph - 1][-16:]
    asks = [Ask(kind, one.text) for at, one in enumerate(closing) if (kind := _ask_kind(one, closing[at + 1 :]))]
    if not asks and (fenced := reply.rstrip().removesuffix("```").rstrip()).endswith(("?", "？")):
        last_line = message.whole(fenced.rpartition("\n")[2])
        asks = [Ask(kind, one.text) for one in last_line if (kind := _ask_kind(one, []))]
    if not asks:
        return None
    kind = max((ask.kind for ask in asks), key=_WEIGHTS.index)
    return Ask(kind, cut_words(" ".join(ask.text for ask in asks if ask.kind != "chat" or kind == "chat"), MAX_ASKS))


def _ask_kind(sentence: Sentence, following: list[Sentence]) -> AskKind | None:
    if sentence.line.cells:
        return None
    if sentence.says("needs") and not (sentence.says("optional") or sentence.says("chat")):
        return "needs"
    if not sentence.is_question:
        is_offer = sentence.says("offer") and not sentence.line.bullet
        return ("leave" if sentence.says("gate") else "chat") if is_offer else None
    if sentence.says("chat"):
        return "chat"
    if sentence.says("offer"):
        return "leave" if sentence.says("gate") else "offer"
    if sentence.says("gate") or sentence.says("either"):
        return "gate"
    if not following or following[0].is_question:
        return "question"
    brings_in_options = following[0].line.bullet and not sentence.line.bullet
    return "gate" if brings_in_options else None  # or else it goes on to answer itself


def first_words(reply: str, limit: int) -> str:
    """It reads no further than it must. A reply that is all code gives that."""
    code = (line.strip() for line in reply[:_START].splitlines() if not line.lstrip().startswith("```"))
    return _joined(_substance(message.start(reply, _START)), limit) or cut_words(" ".join(filter(None, code)), limit)


def upshot(reply: str, limit: int, besides: str = "") -> str:
    """Its first words of substance, and its last caveat or verdict; or else its closing words."""
    sentences = tuple(one for one in message.whole(reply) if one.text not in besides)
    said = list(_substance(sentences))
    statements = [one for one in sentences if not (one.line.heading or one.text.endswith(":"))]
    short = [one for one in statements if len(one.text) <= limit // 2]
    closing = [
        one for one in sentences[-1:] if one in short and not (one.line.bullet or one.line.cells or one.is_question)
    ]
    caveats = [one for one in short if one.says("caveat")] or closing
    lead, caveat = _joined(said, limit), "".join(_substance(caveats[-1:]))
    if caveat not in lead:
        return _joined([_joined(said, limit - len(caveat) - 3), caveat], limit)
    return lead or ("" if besides else first_words(reply, limit))


def gave_up(reply: str) -> str | None:
    """Its opening, if that says that the request failed."""
    return next((one.text for one in islice(message.start(reply, _START), 2) if one.says("gave_up")), None)


def failed_status(reply: str) -> str | None:
    """A first or last line that is a failing status word, as a scheduled job is told to write."""
    sentences = message.whole(reply)
    lines = [one.line.text for one in (*sentences[:1], *sentences[-1:])]
    return next(filter(cue("failed_status").search, lines), None)


def only_announces(reply: str) -> bool:
    """Whether it ends on what the agent is about to do."""
    ends_in_code = reply.rstrip().endswith("```")
    last = () if ends_in_code else message.end(reply, _END)[-1:]
    return any(one.says("announces") and not one.says("later") for one in last)


def ends_in_a_call(reply: str) -> bool:
    """Whether its last words are a tool call, written out as text."""
    return cue("call_markup").search(reply[-200:]) is not None


def _substance(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Without cheers, preambles and offers."""
    offering = -1  # the paragraph whose list is the offer's
    for at, sentence in enumerate(sentences):
        offering = sentence.line.paragraph if sentence.text.endswith(":") and sentence.says("offer") else offering
        if sentence.line.bullet and sentence.line.paragraph == offering:
            continue
        if at and cue("left_label").fullmatch(sentence.own.rstrip(":：")):
            return  # what is left is listed apart
        filler = cue("filler").match(sentence.own)
        text = sentence.text[filler.end() if filler else 0 :]
        if any(map(str.isalnum, text)) and not (cue("preamble").search(text) or sentence.says("offer")):
            text = text[0].upper() + text[1:] if text != sentence.text and text.split()[0].isalpha() else text
            yield short_paths(text) + ":" * bool(sentence.line.heading and text[-1].isalnum())


def _joined(sentences: Iterable[str], limit: int) -> str:
    text = ""
    for sentence in sentences:
        gap = "" if not text or text[-1] in "。！？：；" else " " if text[-1] in ".!?:;…" else "; "
        if len(longer := f"{text}{gap}{sentence}") > limit:
            return text if len(text) > limit * 2 // 3 and text[-1] in ".!。" else cut_words(longer, limit)
        text = longer
    return text.rstrip(":：")
