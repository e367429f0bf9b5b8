"""What a user's prompt asks for, and what it forbids."""

import re

from canvasd.prose.text import QUOTED, Line, lines_of, sentences_of
from canvasd.prose.vocabulary import patterns

WORDS = patterns("prompts.txt")

MAX_CONSTRAINTS = 20
MAX_CONSTRAINT = 300
_LONGEST_SMALL_TALK = 120
_CLAUSE_MARKS = (", ", "; ", " but ", "— ", " - ", "，", "；")

_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:@\w+)?(?=\s|$)")
_SETTINGS = frozenset({"/model", "/compact", "/clear", "/new", "/reset", "/config", "/resume", "/think", "/effort"})
_WORD = re.compile(r"[^\W\d_]{2,}")


def is_substantive(prompt: str) -> bool:
    """Whether a prompt could be a task's goal: something is left once the small talk is taken out."""
    text = prompt[:2000].strip()
    if command := _SLASH_COMMAND.match(text):
        if command[0] in _SETTINGS:
            return False
        text = text[command.end() :]
    if len(text) <= _LONGEST_SMALL_TALK:
        text = WORDS["small_talk"].sub(" ", text)
    return bool(_WORD.search(text))


def own_lines(prompt: str) -> list[Line]:
    """The lines that the user typed, without the logs, code and terminals that they pasted."""
    lines = (line for line in lines_of(prompt) if line.text and (line.indent < 4 or line.bullet))
    return [line for line in lines if not WORDS["pasted"].search(line.outside_code)]


def is_thanks(prompt: str) -> bool:
    return not is_substantive(prompt) and WORDS["thanks"].search(prompt[:_LONGEST_SMALL_TALK]) is not None


def outlives_its_task(rule: str) -> bool:
    return WORDS["standing"].search(rule) is not None


def corrections(prompt: str) -> list[str]:
    """The sentences in which the user corrects the agent or settles a choice. A long text is a document, not a word."""
    lines = own_lines(prompt)
    sentences = [sentence for line in lines for sentence in sentences_of(line.text)] if len(lines) <= 8 else []
    ruled = (
        each
        for each in sentences
        if WORDS["correction"].search(QUOTED.sub("…", each)) and not each.endswith(("?", "？"))
    )
    return [sentence[:MAX_CONSTRAINT].rstrip(".。!！") for sentence in ruled]


def constraints(prompt: str) -> list[str]:
    """The sentences and clauses in which the user sets a rule, in their own words."""
    found: dict[str, None] = {}
    for line in own_lines(prompt):
        for sentence in sentences_of(line.text):
            if rule := _rule_in(sentence):
                found[rule[:MAX_CONSTRAINT].rstrip(".。!！;；,， ")] = None
                if len(found) == MAX_CONSTRAINTS:
                    return list(found)
    return list(found)


def _rule_in(sentence: str) -> str | None:
    own_words = QUOTED.sub(lambda quote: "…" * len(quote[0]), sentence)
    rule = WORDS["rule"].search(own_words)
    if rule and not (sentence.endswith(("?", "？")) and rule.start() == 0):
        if rule.start() and own_words[: rule.start()].endswith("and ") and WORDS["complaint"].match(own_words):
            return None  # "I click it and never get a reply"
        return sentence[_clause_start(own_words, rule.start()) :]
    clause = WORDS["without"].search(own_words)
    if clause and not WORDS["complaint"].search(own_words, max(0, clause.start() - 20), clause.start()):
        if WORDS["complaint"].match(own_words):
            return None
        return sentence[clause.start() : clause.end()].rstrip("?")
    return None


def _clause_start(sentence: str, at: int) -> int:
    """Where the rule's clause begins. A condition before it belongs to it: "if it fails, don't retry"."""
    if sentence.lower().startswith(("if ", "when", "unless ", "until ", "for ", "in ", "on ", "如果", "若")):
        return 0
    if sentence.endswith(" and ", 0, at) and not WORDS["rule"].search(sentence, 0, at):
        return at
    start = max(sentence.rfind(mark, 0, at) + len(mark) if mark in sentence[:at] else 0 for mark in _CLAUSE_MARKS)
    return start + (sentence[start : start + 1] == "但")
