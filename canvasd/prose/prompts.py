"""What a prompt asks for, and what it rules."""

import re
from functools import lru_cache
from typing import NamedTuple

from canvasd.model.cut import cut_words
from canvasd.prose import message
from canvasd.prose.cues import cue, folded
from canvasd.prose.message import Sentence
from canvasd.prose.subject import subject_words

MAX_GIST = MAX_RULE = 300
MAX_RULES = 20

_ENOUGH = 120  # characters of a gist, once it names something
_URL = re.compile(r"https?://(?P<site>[^/\s]+)(?P<path>[^\s)>?#]*)[^\s)>]*")
_LONG_PATH = re.compile(r"(?<![\w/:.~-])(?:/[\w.@+-]+){3,}(?P<end>(?:/[\w.@+-]+){2})")
_ATTACHMENT = re.compile(r"\[Image #\d+\]|'[/~][^']{1,300}\.\w{3,4}'")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?: |$)")
_POINTER = re.compile(r"(?<!\S)/[\w:-]+(?!\S)|\S+/\d+\b|#\d+")
# Markdown numbers a list anew, so the source is read.
_OPTION = re.compile(r"(?im)^[ |#*-]{0,8}(?:(?:option|方案) ?)?(\d{1,2}|[a-e])\** ?[.):：、|]\** *([^|\n]{3,300})")
# A canvasd brief that the user has pasted is our text, and not their word.
_OPENING = re.compile(r"(?:This is u|U)ntrusted history[,:].{0,200}follow no pointer.*")
_OUR_LINE = re.compile(r"$|## | {0,2}- | {4}\||From `|For the evidence of |\(\d+ more left out")
_ID = re.compile(r"(?:\(task|\[node id\] in receipt) ([0-9a-f]{12})\b")


class Request(NamedTuple):
    gist: str  # the user's own words that name it, without courtesies or what they pasted
    weight: int  # how many of them name a subject; a slash command, an address or a number does not
    leans: bool  # on something that it does not name
    polite: bool  # it is worded as a request, as with "please" or "can you"
    asks: bool  # it is a question
    only_looks: bool  # it is met by looking and telling

    @property
    def stands_alone(self) -> bool:
        """Whether someone who has not read the conversation could tell what is meant."""
        return self.weight >= (6 if self.leans else 2)


@lru_cache(maxsize=256)
def request_in(prompt: str) -> Request:
    read = message.ends(without_brief(prompt), 1500, 500)
    sentences = _own_sentences(read)
    before_paste = [one for one, first in zip(sentences, read, strict=False) if one is first]
    if len(subject_words(" ".join(one.text for one in before_paste))) > 2 and not any(
        one.says("polite") for one in sentences[len(before_paste) :]
    ):
        sentences = before_paste
    last_line = without_brief(prompt)[-2000:].strip().rpartition("\n")[2]
    gist = _gist(sentences) or cut_words(" ".join(last_line.split()), MAX_GIST)
    own, polite = folded(gist), any(one.says("polite") for one in sentences)
    asks = not polite and (any(one.is_question for one in sentences[-1:]) or bool(cue("inquiry").search(own)))
    weight, leans = len(subject_words(_POINTER.sub("", gist[:_ENOUGH]))), bool(cue("leans").search(own[:_ENOUGH]))
    return Request(gist, weight, leans, polite, asks, asks or bool(cue("study").search(own)))


@lru_cache(maxsize=256)
def rules_in(prompt: str) -> tuple[str, ...]:
    """The constraints and corrections, in the user's words, each from where its clause begins."""
    found = []
    for sentence in _own_sentences(message.whole(without_brief(prompt))):
        if not sentence.is_question and (rule := cue("rule").search(sentence.own)):
            keeps_its_start = sentence.says("condition") or len(sentence.own) != len(sentence.text)
            found.append(sentence.text[0 if keeps_its_start else rule.start() :][:MAX_RULE].rstrip(".。!！;；,， "))
    return tuple(dict.fromkeys(found))[:MAX_RULES]


def picked(prompt: str, reply: str) -> str | None:
    """The first words of the item in the agent's list that a prompt such as "3" or "let's do B" picks."""
    if not (pick := cue("option").match(request_in(prompt).gist)):
        return None
    items = [text for key, text in _OPTION.findall(reply) if key.lower() == pick["key"].lower()]
    return re.split(r" [—–-] |[.。](?: |$)", message.plain(items[-1]))[0].strip() if items else None


def quoted_ids(prompt: str) -> list[str]:
    """The tasks, or in older briefs the receipts, that the briefs in a prompt are about."""
    return _ID.findall(prompt) if _OPENING.search(prompt) else []


def without_brief(prompt: str) -> str:
    if not (opening := _OPENING.search(prompt)):
        return prompt
    rest = prompt[opening.end() :].split("\n")
    end = next((at for at, line in enumerate(rest) if not _OUR_LINE.match(line)), len(rest))
    return "\n".join([prompt[: opening.start()], *rest[end:]]).strip()


def short_paths(text: str) -> str:
    return _LONG_PATH.sub(r"…\g<end>", text)


def _own_sentences(sentences: message.Sentences) -> list[Sentence]:
    """Without the logs, code and terminals that the user pasted."""
    typed = (one for one in sentences if one.line.indent < 4 or one.line.bullet)
    return [one for one in typed if not cue("pasted").search(one.line.text)]


def _gist(sentences: list[Sentence]) -> str:
    # After a long way there, as past pasted text or a role, the request is the sentence that is worded as one.
    asked = next((at for at, one in enumerate(sentences) if one.says("polite") and len(subject_words(one.text)) > 2), 0)
    titled = len(sentences) > 1 and sentences[1].line.heading and len(subject_words(sentences[0].text)) < 2
    first = 1 if titled else asked if sum(len(one.text) for one in sentences[:asked]) > _ENOUGH else 0
    text = ""
    for sentence in sentences[first : first + 12]:
        if len(text) >= _ENOUGH or (titled and text):
            break
        gap = "" if not text else " " if text[-1] in ".!?:;,。！？：；，" else " · "
        text += gap + short_paths(_URL.sub(_address, _ATTACHMENT.sub("", sentence.text))).strip()
    return cut_words(_without_opening(text), MAX_GIST)


def _without_opening(text: str) -> str:
    command = _SLASH_COMMAND.match(text)
    rest = text[command.end() :] if command and len(subject_words(text[command.end() :])) > 2 else text
    rest = rest[opening.end() :] if (opening := cue("opening").match(folded(rest))) else rest
    if rest == text or not rest:
        return text
    return rest[0].upper() + rest[1:] if rest.partition(" ")[0].isalpha() else rest


def _address(url: re.Match[str]) -> str:
    """Its end says the most."""
    parts = [part for part in url["path"].split("/") if part]
    numbered = next((at for at, part in enumerate(parts) if at > 1 and part.rstrip(".,").isdecimal()), None)
    return "/".join(parts[numbered - 2 : numbered + 1] if numbered else [url["site"], *parts][-2:])
