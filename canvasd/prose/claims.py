"""Find where a reply says that a check passes, and whether its last failure contradicts that.

A false alarm costs more trust than a miss, so every doubt goes to the reply.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from canvasd.model.checks import Check, CheckKind, Claim
from canvasd.prose.text import QUOTED, lines_of, sentences_of
from canvasd.prose.vocabulary import patterns

MAX_SENTENCE = 400
MAX_SENTENCES = 400
MAX_HISTORY = 100
MAX_PER_SENTENCE = 12
MAX_LINK = 80
MAX_QUOTE = 100

_KINDS: tuple[CheckKind, ...] = get_args(CheckKind)
_CLAIMED: dict[str, CheckKind] = {"all": "test", **{kind: kind for kind in _KINDS if kind not in ("deploy", "ci")}}
_COMPILING_TOOLS = ("cargo", "go ", "mvn", "gradle", "dotnet", "swift", "mix", "bazel")
_WORDS = patterns("claims.txt")
_RIVAL_SUITES = (("unit", "e2e"), ("unit", "integration"), ("frontend", "backend"), ("staging", "production"))
_NAME = re.compile(r"[a-z][a-z0-9]+")
_COMMON_NAMES = frozenset({"test", "tests", "spec", "run", "in", "the", "all", "and", "not", "py", "js", "ts", "check"})

History = Sequence[tuple[Check, bool]]


class _Statement(NamedTuple):
    topic: str  # a kind of check, or "all"
    quote: str
    clause: str
    tool: str  # the checker that it names, if any
    place: int  # the number of its sentence


def first_hand_claims(reply: str) -> list[Claim]:
    """At most one claim for each kind of check but a deploy; none if the reply credits CI, a hook or the user.

    "All checks pass" counts as a claim about tests. "Everything works" is about no check.
    """
    sentences = list(_reported(reply))[-MAX_SENTENCES:]
    claims: dict[CheckKind, Claim] = {}
    for place, sentence in enumerate(sentences):
        for statement in _statements(sentence, place):
            if (kind := _CLAIMED.get(statement.topic)) and _WORDS["verdict"].search(statement.quote):
                claims.setdefault(kind, Claim(kind, statement.quote))
    return [] if claims and any(map(_WORDS["second_hand"].search, sentences)) else list(claims.values())


def unsupported_claims(reply: str, history: History) -> list[tuple[Claim, Check]]:
    """At most one claim of each kind, with the failed check that contradicts it.

    `history` holds each distinct check and whether its last run passed, in order of last run.
    """
    history = history[-MAX_HISTORY:]
    if all(passed for _, passed in history):
        return []
    sentences = list(_reported(reply))[-MAX_SENTENCES:]
    admissions = [found for at, text in enumerate(sentences) for found in _admissions(text, at)]
    unsupported: dict[CheckKind, tuple[Claim, Check]] = {}
    seen: set[tuple[str, str, str]] = set()
    for place, sentence in enumerate(sentences):
        for statement in _statements(sentence, place):
            if (statement.topic, statement.tool, statement.clause) in seen or len(seen) > MAX_HISTORY:
                continue
            seen.add((statement.topic, statement.tool, statement.clause))
            for kind in _KINDS:
                if kind in unsupported or not _is_about(statement, kind, history):
                    continue
                check = _contradiction(kind, statement, history)
                if check is None or any(check is known for _, known in unsupported.values()):
                    continue
                if not _admitted({kind, check.kind, *check.includes}, statement, admissions):
                    unsupported[kind] = (Claim(kind, statement.quote), check)
    return list(unsupported.values())


def _is_about(statement: _Statement, kind: CheckKind, history: History) -> bool:
    """A claim about all checks covers CI only where nothing ran locally, and never a deploy."""
    runs_ci_locally = statement.topic == "ci" and all(check.kind != "ci" for check, _ in history)
    if statement.topic != "all" and not runs_ci_locally:
        return statement.topic == kind
    return all(check.kind == "ci" for check, _ in history) if kind == "ci" else kind != "deploy"


def _reported(reply: str) -> Iterator[str]:
    """The sentences in which the agent speaks for itself about the present."""
    skipping = False
    for line in lines_of(reply):
        if line.heading or (line.text.endswith((":", "：")) and not line.bullet):
            skipping = bool(_WORDS["not_a_report"].match(line.text))
        elif line.text and not line.bullet and not line.cells:
            skipping = False
        if line.text and not skipping and line.ticked is not False:
            text = QUOTED.sub("…", line.text) + " ✓" * bool(line.ticked)
            yield from (sentence[:MAX_SENTENCE] for sentence in sentences_of(text))


def _statements(sentence: str, place: int) -> Iterator[_Statement]:
    label, colon, _ = sentence.replace("：", ":").partition(":")
    if colon and len(label) < 25 and _WORDS["not_a_report"].match(label):
        return
    for topic, start, end in _candidates(sentence):
        breaks = [found.end() for found in _WORDS["clause_break"].finditer(sentence, 0, start)]
        clause_start = breaks[-1] if breaks else 0
        following = _WORDS["clause_break"].search(sentence, end)
        clause = sentence[clause_start : following.start() if following else None]
        if (
            _WORDS["unreal"].search(sentence, 0, start)
            or ((past := _WORDS["past"].search(sentence, 0, start)) and not _WORDS["now"].search(sentence, past.end()))
            or _WORDS["not_so"].search(sentence, clause_start, start)
            or _WORDS["taken_back"].search(sentence[end:])
            or any(part != whole for part, whole in _WORDS["fraction"].findall(clause))
        ):
            continue
        quote_start = clause_start if start - clause_start <= 24 else start
        tool = _WORDS["tool"].match(sentence, start)
        quote = sentence[quote_start:end].strip()[:MAX_QUOTE]
        yield _Statement(topic, quote, clause.lower(), tool[0].lower() if tool else "", place)


def _candidates(sentence: str) -> Iterator[tuple[str, int, int]]:
    """The topic and span of everything that is worded like a claim."""
    subjects = list(_WORDS["subject"].finditer(sentence))[:MAX_PER_SENTENCE]
    if subjects:
        for verb in list(_WORDS["passes"].finditer(sentence))[:MAX_PER_SENTENCE]:
            for subject in _subjects_of(verb, subjects, sentence):
                yield subject.lastgroup or "", subject.start(), verb.end()
        yield from _verb_first(sentence, subjects)
    for whole in list(_WORDS["whole_claim"].finditer(sentence))[:MAX_PER_SENTENCE]:
        yield (whole.lastgroup or "").partition("_")[0], whole.start(), whole.end()


def _subjects_of(verb: re.Match[str], subjects: list[re.Match[str]], sentence: str) -> list[re.Match[str]]:
    before = [subject for subject in subjects if subject.end() <= verb.start()]
    linked = [
        subject
        for subject in before[-3:]
        if subject.end() >= verb.start() - MAX_LINK
        and not _WORDS["link"].sub("", sentence[subject.end() : verb.start()])
    ]
    if not linked:
        return []
    # In "the lint check passes" and "ran the tests and everything passes", the vague word adds nothing.
    found = [next((subject for subject in reversed(linked) if subject.lastgroup != "all"), linked[-1])]
    for subject in reversed(before[: before.index(found[0])]):
        if not _WORDS["and"].fullmatch(sentence, subject.end(), found[-1].start()):
            break
        if _WORDS["is_object"].search(sentence[max(0, subject.start() - 40) : subject.start()]):
            break
        found.append(subject)
    return found


def _verb_first(sentence: str, subjects: list[re.Match[str]]) -> Iterator[tuple[str, int, int]]:
    """Claims such as "passes all tests", "no lint errors", and "✅ Build" as a whole line."""
    starting_at = {subject.start(): subject for subject in subjects}
    for verb in _WORDS["verb_first"].finditer(sentence):
        if subject := starting_at.get(verb.end()):
            fault = _WORDS["fault"].match(sentence, subject.end())
            if fault or verb.lastgroup == "passes":
                yield subject.lastgroup or "", verb.start(), (fault or subject).end()
    if sentence[0] in "✅✓✔" and subjects[0].start() <= 3 and len(sentence) <= subjects[0].end() + 1:
        yield subjects[0].lastgroup or "", 0, len(sentence)


def _contradiction(kind: CheckKind, statement: _Statement, history: History) -> Check | None:
    runs = [(check, passed) for check, passed in history if check.kind == kind]
    tool = statement.tool
    by_name = [(check, passed) for check, passed in runs if tool and tool in check.key]
    runs = by_name or runs
    if not runs and statement.topic != "all":
        runs = [(check, passed) for check, passed in history if kind in check.includes]
    if not runs or runs[-1][1]:
        return None
    failed = runs[-1][0]
    later = history[max(at for at, (check, _) in enumerate(history) if check is failed) + 1 :]
    if any(passed and _vouches(check, kind) for check, passed in later):
        return None
    passes = [check for check, passed in runs if passed]
    if tool and not by_name and _WORDS["tool"].search(failed.tool):
        return None  # it speaks of another tool
    return None if _about_another(statement.clause, failed, passes) else failed


def _vouches(check: Check, kind: CheckKind) -> bool:
    compiles = kind == "build" and check.kind == "test" and check.tool.startswith(_COMPILING_TOOLS)
    return compiles or kind in check.includes


def _about_another(clause: str, failed: Check, passes: list[Check]) -> bool:
    """Whether the claim names a suite, folder or place other than the one that failed."""
    claimed, failing = _names(clause), _names(failed.key)
    claimed_suites, failing_suites = _suites(clause), _suites(failed.key)
    if claimed_suites & failing_suites:
        return False
    if claimed_suites and failing_suites:
        return bool(passes) or any({*pair} <= claimed_suites | failing_suites for pair in _RIVAL_SUITES)
    if any(claimed & (_names(check.key) - failing) for check in passes):
        return True
    return bool(passes) and not claimed & failing and bool(_WORDS["narrowed"].search(clause))


def _names(text: str) -> set[str]:
    return set(_NAME.findall(text.lower())) - _COMMON_NAMES | _suites(text)


def _suites(text: str) -> set[str]:
    return {found.lastgroup or "" for found in _WORDS["suite"].finditer(text)}


class _Admission(NamedTuple):
    topics: set[str]  # none, in "two still fail"
    vague: bool  # it has neither subject nor count, so it may describe the product: "the request fails"
    place: int


def _admissions(sentence: str, place: int) -> Iterator[_Admission]:
    for failure in list(_WORDS["fails"].finditer(sentence))[:MAX_PER_SENTENCE]:
        start, end = failure.span()
        if _WORDS["no_failure"].search(sentence[max(0, start - 60) : start]) or _WORDS["mended"].match(sentence[end:]):
            continue
        breaks = [found.end() for found in _WORDS["clause_break"].finditer(sentence, 0, start)]
        begin = breaks[-1] if breaks else 0
        following = _WORDS["clause_break"].search(sentence, end, end + 16)
        subjects = _WORDS["subject"].finditer(sentence, begin, following.start() if following else end + 16)
        topics = {subject.lastgroup or "" for subject in subjects} - {"all"}
        yield _Admission(topics, not topics and not _WORDS["counted"].search(sentence, begin, end), place)


def _admitted(kinds: set[CheckKind], statement: _Statement, admissions: list[_Admission]) -> bool:
    """Whether the reply owns up to the failure. "It failed; I fixed it; now it passes" does not."""
    overrides = bool(_WORDS["now"].search(statement.clause))
    return any(
        (not admission.topics or not admission.topics.isdisjoint(kinds))
        and (admission.place > statement.place or not overrides)
        and (admission.place >= statement.place or not admission.vague)
        for admission in admissions
    )
