"""A fitted word model that hears a boundary in a run's words alone, for chats in which no work can be seen."""

import re
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from canvasd.model.decision import BoundaryKind
from canvasd.prose import message
from canvasd.prose.concepts import CLAUSE_END, SENTENCE_END, classes
from canvasd.prose.cues import cue, data_lines
from canvasd.prose.message import Sentences

SCALE = 100  # weights.txt holds whole hundredths of log-odds

_USUAL_WORDS = 12  # more than this share their say, so that bulk cannot win
_TOKEN = re.compile(r"[a-z]+|[0.,一-鿿✅✓✔❌✗⬜🔄⏳🎉👍🙏]")
_NUMBER = re.compile(r"\d+")
_MARKS = str.maketrans({"'": "", ".": " ", "\n": SENTENCE_END} | dict.fromkeys(";:—，；：", CLAUSE_END))
# A run can be a boundary only if it plainly has one of these classes. The first row that it has gives the kind.
SIGNS: dict[BoundaryKind, set[str]] = {
    "handoff": {"handoff", "ask-handoff", "successor"},
    "checkpoint": {"checkpoint", "ask-checkpoint", "pause", "leaving", "where-we-are"},
    "map": {"map", "durable"},
    "subagent": {"agent", "came-back"},
    "verifier": {"verify", "ask-verdict", "verdict", "criteria"},
    "closure": {"close", "last", "summary", "shipped", "finished", "done", "nothing-left", "our-work", "record"},
}
_OUTRIGHT = {"handoff", "ask-handoff", "ask-checkpoint", "leaving", "map", "ask-verdict"}
_OUTRIGHT |= {"close", "finished", "our-work"}


class Announced(NamedTuple):
    kind: BoundaryKind
    signs: str
    log_odds: float
    outright: bool  # the prompt or the reply's opening all but names it


def announced(prompt: str, reply: str, weights: dict[str, float] | None = None) -> Announced | None:
    features, weights = describe(prompt, reply), weights or _shipped_weights()
    outright = any(f"{place}={sign}" in features for place in ("prompt", "opening") for sign in _OUTRIGHT)
    for places in (("prompt",), ("opening", "reply")):
        for kind, signs in SIGNS.items():
            if found := sorted(sign for sign in signs if any(f"{place}={sign}" in features for place in places)):
                odds = sum(weights.get(name, 0) * share for name, share in features.items())
                return Announced(kind, ", ".join(found), odds, outright)
    return None


def describe(prompt: str, reply: str) -> dict[str, float]:
    """A run's features, from the start and the end of each message. The fit sees a run only this way too."""
    said = message.ends(reply, 300, 150)
    opening = 2 if said and len(said[0].text) < 24 else 1  # "Perfect!" is not yet what a reply has to say
    parts = {"prompt": message.ends(prompt, 200, 100), "opening": said[:opening], "reply": said[opening:]}
    features = {"always": 1.0, "asks back": float(any(one.is_question for one in parts["opening"]))}
    words: dict[str, set[str]] = {"asked": set(), "said": set()}
    for place, sentences in parts.items():
        tokens = _tokens(sentences)
        features |= {f"{place}={name}": 1.0 for name in classes(tokens)}
        pairs = (a + b for a, b in pairwise(tokens) if a >= "一" and b >= "一")
        words["asked" if place == "prompt" else "said"].update(tokens, pairs)
    for place, found in words.items():
        features |= {f"{place}:{word}": min(1, (_USUAL_WORDS / len(found)) ** 0.5) for word in found}
    return features


def _tokens(sentences: Sentences) -> list[str]:
    texts = []
    for line, alike in groupby(dict.fromkeys(sentences), lambda sentence: sentence.line):
        text = "".join(f"{sentence.own}\n" for sentence in alike)
        for code in line.code:
            text = text.replace(code, " ")
        texts.append("\n" if cue("pasted").search(line.text) else text)
    return _TOKEN.findall(_NUMBER.sub("0", "".join(texts).lower()).translate(_MARKS))


@cache
def _shipped_weights() -> dict[str, float]:
    rows = (line.split(maxsplit=1) for line in data_lines("weights.txt"))
    return {name: int(weight) / SCALE for weight, name in rows}
