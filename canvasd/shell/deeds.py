"""What a command or a tool does in the world, other than shipping. `tables/deeds.toml` has the words."""

import re
from itertools import pairwise, takewhile

from canvasd.model.checks import Deed, DeedKind
from canvasd.model.cut import cut_words
from canvasd.shell.arguments import is_dry_run
from canvasd.shell.shipping import connector_plan
from canvasd.shell.steps import Step
from canvasd.shell.tables import CHECKS, DEEDS, EFFECTS, compiled
from canvasd.shell.wiring import Seen, Wiring

MAX_LABEL = 120
MAX_WORDS = 60

_KINDS = {verb: kind for kind, verbs in DEEDS.verbs.items() for verb in verbs}
_NOUNS = {noun: kind for kind, nouns in DEEDS.nouns.items() for noun in nouns}
_VERBS = DEEDS.looks | DEEDS.changes | _KINDS.keys()
_LOCAL = (EFFECTS.has_subcommands | EFFECTS.probes | EFFECTS.chores | EFFECTS.file_changers) - DEEDS.reaching
_LOCAL |= DEEDS.local_programs
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def deed_of_tool(name: str, arguments: str) -> Deed | None:
    """What a tool that is known only by its name does, if the call succeeds.

    `arguments` is `key=value key=value` or a title, already redacted.
    """
    arguments = arguments.removeprefix(f"{name} ").strip() if arguments != name else ""
    values = dict(re.findall(r"(\w+)=(.*?)(?= \w+=|$)", arguments)) if re.match(r"\w+=", arguments) else {}
    server, _, own = name.removeprefix("mcp__").removeprefix("plugin_").rpartition("__")
    words = _parts(f"{own} {values.get('action', '')}")
    is_trial = any(values.get(key, "").lower() == "true" for key in ("draft", "dry_run", "dryRun"))
    # A name such as `SendMessage` is a host's own, and works among its agents.
    if is_trial or (name.isalpha() and name[0].isupper()) or not DEEDS.local.isdisjoint(_parts(server) + words):
        return None
    if connector_plan(name, arguments) or (kind := _kind(words, is_client=True)) is None:
        return None
    head = " ".join(filter(None, [server.rpartition("_")[2], own, values.get("action")]))
    return _deed(kind, head, values, arguments)


def deed_in(step: Step) -> Deed | None:
    """What a step does, if it succeeds."""
    words = [step.program, *(word[:2000] for word in step.words[1:MAX_WORDS])]
    if is_dry_run(words) or not DEEDS.idle_flags.isdisjoint(words):
        return None
    if words[0] in DEEDS.http_clients or " ".join(words[:2]) in DEEDS.http_clients:
        return _request(words, step.body)
    line = " ".join(words)
    for kind, patterns in DEEDS.commands.items():
        if compiled("|".join(patterns)).match(line):
            return _deed(kind, line, {}) if kind in ("system", "schedule") else _described(kind, words)
    if words[0] in CHECKS.interpreters and not "".join(words[1:2]).startswith("-"):
        words = [word.rpartition("/")[2] for word in words[1:2]] + words[2:]
    if not words or words[0] in _LOCAL or not re.fullmatch(r"[\w.-]+", words[0]):
        return None
    is_client, name = words[0] in DEEDS.clients, _parts(words[0])
    given = [word for before, word in pairwise(words) if is_client or not before.startswith("--") or "=" in before]
    named = [part for word in given[:4] if re.fullmatch(r"[a-z][A-Za-z:_.-]*", word) for part in _parts(word)]
    if not DEEDS.local.isdisjoint(takewhile(lambda word: word not in _VERBS, named)):
        return None
    # A program's name holds a verb only beside a noun: `send_email.py`, but not `post-process.sh`.
    has_noun = not _NOUNS.keys().isdisjoint(name)
    after_noun = "." not in words[0] and not _VERBS.isdisjoint(named[1:3]) and step.text.startswith(words[0])
    found = _kind((name if has_noun else []) + named, is_client=is_client or after_noun)
    return _described(found, words) if found else None


def outcomes(deeds: tuple[Deed, ...], wiring: tuple[Wiring, ...], seen: Seen) -> tuple[tuple[Deed, ...], ...]:
    """Those that were seen to succeed, and those that were seen to fail."""
    lines = [line for line in seen.text.splitlines() if line.strip() not in seen.labels]
    refused = any(map(compiled(DEEDS.refusals).search, lines))
    traces = 0 if refused else sum(1 for line in lines if compiled(DEEDS.traces).search(line))
    done, failed = [], []
    for at, (deed, wired) in enumerate(zip(deeds, wiring, strict=True)):
        exited_well = wired.exited_well(seen)
        is_blamed = wired.owns_failure(seen) or (refused and not (exited_well and wired.followed))
        if exited_well is False or (is_blamed and len(deeds) == 1):
            failed.append(deed)
        elif (exited_well and (not refused or len(deeds) == 1)) or at < traces:
            done.append(deed)
    return tuple(done), tuple(failed)


def _parts(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-_.:]", " ", name[:200]).lower().split()


def _kind(words: list[str], *, is_client: bool) -> DeedKind | None:
    verbs = [word for word in words if word in _VERBS]
    verb = next((word for word in verbs if word not in DEEDS.nounlike), verbs[0] if verbs else None)
    if verb is None or verb in DEEDS.looks:
        return None
    if verb != "send" and not {"draft", "drafts"}.isdisjoint(words):
        return None
    nouns = {_NOUNS[word] for word in words if word in _NOUNS}
    return _KINDS.get(verb) or ("schedule" if "schedule" in nouns else "record" if nouns or is_client else None)


def _request(words: list[str], body: str) -> Deed | None:
    is_api = words[1:2] == ["api"]
    methods = [word.removeprefix("-X").rpartition("=")[2].upper() for word in words if len(word) < 20]
    sends = any(word.startswith(DEEDS.data_flags + ("-f",) * is_api) for word in words) and "-G" not in words
    method = next((word for word in methods if word in _METHODS), "POST" if sends else "GET")
    places = [word for word in words[1 + is_api :] if re.match(r"https?://|\$\S+$|:\d|[\w.:/{}$-]*[./]|graphql$", word)]
    address = next((word for word in places if "://" in word), places[0] if places else "").partition("?")[0]
    if method == "GET" or not address or "--unix-socket" in words or compiled(DEEDS.local_hosts).search(address):
        return None
    text = " ".join([*words, body[:2000]])
    if "graphql" in address:
        if not (mutation := re.search(r"\bmutation\b[^{]{0,500}\{(?:\s|\\n)*(?:\w+: ?)?(\w+)", text)):
            return None
        method = mutation[1]
    elif compiled(DEEDS.queries).search(address):
        return None
    # Neither who logs in nor a long word of the path, which may be a webhook's key.
    shown = re.sub(r"^\w+://(?:[^/]*@)?|(?<=/)(?=[^/]*\d)[^/]{20,}", "", address)
    values = dict(re.findall(r'"(\w+)": ?"([^"]*)', text)) | _values(words)
    kind: DeedKind = "message" if compiled(DEEDS.messages).search(address) else "record"
    return _deed(kind, " ".join([*words[: 1 + is_api], method, shown]), values)


def _values(words: list[str]) -> dict[str, str]:
    """From `--to a`, `--to=a` and `to=a`."""
    apart = {flag.lstrip("-"): word for flag, word in pairwise(words) if flag[:1] == "-" and word[:1] != "-"}
    return apart | {key.lstrip("-"): value for key, equals, value in (word.partition("=") for word in words) if equals}


def _described(kind: DeedKind, words: list[str]) -> Deed:
    """Its words but for flags and their values, of which only the recipient and the subject are told."""
    head = list(takewhile(lambda word: not word.startswith("-") and "=" not in word, words))
    later = pairwise(words[len(head) :])
    operands = [
        word for before, word in later if word in _VERBS or ("-" not in (before[:1], word[:1]) and "=" not in word)
    ]
    return _deed(kind, " ".join(head + operands), _values(words))


def _deed(kind: DeedKind, head: str, values: dict[str, str], otherwise: str = "") -> Deed:
    def first(keys: list[str]) -> str:
        found = (
            values.get(key, "").replace("\\n", "\n").strip().removeprefix("## ").partition("\n")[0] for key in keys
        )
        return next((value for value in found if value and not value.startswith("$")), "")

    recipient, subject = first(DEEDS.recipient) if kind == "message" else "", first(DEEDS.subject)
    subject = subject or ("" if recipient else otherwise)
    label = head + f" to {recipient}" * bool(recipient) + f": {subject}" * bool(subject)
    return Deed(kind, cut_words(" ".join(label.split()), MAX_LABEL))
