"""What a prompt is about, and whether it says so by itself or leans on what came before."""

import re
from itertools import pairwise

from canvasd.model.cut import cut_words
from canvasd.prose.prompts import WORDS, own_lines
from canvasd.prose.text import MAX_TEXT, sentences_of
from canvasd.prose.vocabulary import data_lines

MAX_GIST = 300
TITLE_CHARS = 120
_LONGEST_LEAD = 80
_TELLING_ARGUMENTS = 30  # so many characters after a slash command name the work without it

_COMMON, _ORDERS = (frozenset(" ".join(data_lines(name)).split()) for name in ("common.txt", "orders.txt"))
_WORD = re.compile(r"[^\W\d_一-鿿]{2,}|#?\d{3,}|#\d+")
_CHINESE_RUN = re.compile(r"[一-鿿]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")
_URL = re.compile(r"https?://(?P<site>[^/\s]+)(?P<path>[^\s)>?#]*)[^\s)>]*")
_LONG_PATH = re.compile(r"(?<![\w/:.~-])(?:/[\w.@+-]+){3,}(?P<end>(?:/[\w.@+-]+){2})")
_NOISE = re.compile(r"\[Image #\d+\]|^'[/~][^']{1,300}\.\w{3,4}'|\\$|[-_=]{8,}")  # attachments, line joins and rules
_ERROR_LINE = re.compile(r"(?im)^\S*(?:error|exception)\b.*")
_POINTER = re.compile(r"(?<!\S)/[\w:-]+(?!\S)|\S+/\d+\b|#\d+")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?: |$)")


def subject_words(text: str) -> set[str]:
    """The words that could tell one piece of work from another. Chinese has no spaces, so each two characters count."""
    words = {_ENDING.sub("", word) for word in _WORD.findall(text.lower()) if word not in _COMMON}
    for run in _CHINESE_RUN.findall(WORDS["chinese_filler"].sub(" ", text)):
        words.update(a + b for a, b in pairwise(run))
    return words


def gist(prompt: str) -> str:
    """The user's own words that best name the request, without what they pasted around it."""
    if not (lines := own_lines(prompt)):  # all of it was pasted
        return cut_words("".join(_ERROR_LINE.findall(prompt[-MAX_TEXT:])[-1:]), MAX_GIST)
    if len(lines) > 1 and lines[1].heading and len(subject_words(lines[0].text)) < 2:
        return cut_words(lines[1].text, MAX_GIST)  # "Carry out this plan:", and then the plan
    sentences = [sentence for line in lines[:12] + lines[12:][-4:] for sentence in sentences_of(_shortened(line.text))]
    start = next((at for at, sentence in enumerate(sentences) if subject_words(sentence)), 0)
    # People lead up to what they want. If the way there fills the title, the request itself says more.
    asked = next((at for at, sentence in enumerate(sentences) if _asks_for_work(sentence)), start)
    if len(lead := " ".join(sentences[start:asked])) > _LONGEST_LEAD or WORDS["role"].match(lead):
        start = asked
    elif len(" ".join(sentences[: start + 1])) <= TITLE_CHARS // 2:
        start = 0
    text = ""
    for sentence in sentences[start:]:
        if len(subject_words(text)) >= 3 and len(text) + len(sentence) >= TITLE_CHARS:
            break
        text += sentence if not text else f" {sentence}" if text[-1] in ".!?:;,。！？：；，" else f" · {sentence}"
    return cut_words(text, MAX_GIST)


def as_title(gist: str) -> str:
    """Without the courtesies that open it."""
    command = _SLASH_COMMAND.match(gist)
    text = gist[command.end() :] if command and len(gist) - command.end() >= _TELLING_ARGUMENTS else gist
    rest = text[opening.end() :] if (opening := WORDS["opening"].match(text)) else text
    if rest == gist or not rest:
        return gist
    return rest[0].upper() + rest[1:] if rest.partition(" ")[0].isalpha() else rest


def stands_alone(gist: str) -> bool:
    """Whether someone who has not read the conversation could tell what work is meant."""
    text = as_title(gist)[:TITLE_CHARS]
    leans = WORDS["leans"].search(text)
    return len(subject_words(text)) >= (6 if leans else 2)


def only_points(gist: str) -> bool:
    """Whether all that it names is a slash command, an address or a number."""
    rest, pointers = _POINTER.subn("", gist)
    return pointers > 0 and len(subject_words(rest)) < 2


def share_known(gist: str, said: str) -> float:
    """How much of a prompt's subject was already spoken of."""
    words = subject_words(gist)
    return len(words & subject_words(said)) / max(len(words), 1)


def is_order(gist: str) -> bool:
    """Whether it asks to have something done."""
    return not is_inquiry(gist) and bool(
        WORDS["request"].search(gist) or _leads_with_a_verb(gist) or _SLASH_COMMAND.match(gist)
    )


def asks_for_change(gist: str) -> bool:
    return is_order(gist) and not asks_to_be_told(gist)


def asks_to_be_told(gist: str) -> bool:
    merely_asks = gist.endswith(("?", "？")) and not is_order(gist)
    return merely_asks or is_inquiry(gist) or WORDS["study"].match(as_title(gist)) is not None


def is_inquiry(gist: str) -> bool:
    """Whether it asks to be told something, and not to have something done."""
    return not gist.startswith("/") and WORDS["inquiry"].match(as_title(gist)) is not None


def is_rule(gist: str) -> bool:
    return WORDS["rule"].match(as_title(gist)) is not None


def _asks_for_work(sentence: str) -> bool:
    return is_order(sentence) and stands_alone(sentence) and len(subject_words(sentence)) > 2 and not is_rule(sentence)


def _leads_with_a_verb(sentence: str) -> bool:
    words = as_title(sentence).lower().removeprefix("just ")
    return words.partition(" ")[0].rstrip(":") in _ORDERS or words[:2] in _ORDERS or words[:1] in _ORDERS


def _shortened(text: str) -> str:
    """Of an address or a long path, the end says the most."""

    def address(url: re.Match[str]) -> str:
        parts = [part for part in url["path"].split("/") if part]
        numbered = next((at for at, part in enumerate(parts) if at > 1 and part.rstrip(".,").isdecimal()), None)
        return "/".join(parts[numbered - 2 : numbered + 1] if numbered else [url["site"], *parts][-2:])

    return short_paths(_URL.sub(address, _NOISE.sub("", text)))


def short_paths(text: str) -> str:
    return _LONG_PATH.sub(r"…\g<end>", text)
