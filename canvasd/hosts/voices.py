"""On any host, plugins and launchers speak in the user's place, and models have ways of saying nothing."""

import re
from itertools import islice

MAX_ELEMENTS = 64

_INJECTED_TAGS = (
    r"system[-_](?:reminder|instructions?|message|prompt|context|notification)",
    r"ide_\w{1,40}",
    r"[\w-]{1,40}-(?:hook|system|browser-context)",
    r"environment_context",
)
_INJECTED = re.compile(rf"<({'|'.join(_INJECTED_TAGS)})(?:\s[^<>]{{0,300}})?>")
_MODE_ELEMENT = re.compile(r"^<([a-z]{1,40}-mode)>$", re.M)
_MODE_BANNER = re.compile(r"\s*\[[a-z]{1,40}-mode\]\r?\n")
_RULE = "\n\n---\n\n"
_DIRECTIVE = re.compile(r"\A\[SYSTEM (?:DIRECTIVE|REMINDER)\b|<!-- \w{0,40}INTERNAL_INITIATOR -->\s*\Z")
_PREAMBLE = re.compile(r"You are |\W{1,3}(?:system|assistant) (?:instructions|prompt|rules)", re.I)
_REQUEST = re.compile(r"^(?:#+ |\[)?User(?:'s)? (?:request|message|prompt)(?:\]|:|$)", re.I | re.M)
# It opens a session in which another tool takes notes on the user's.
OBSERVER = re.compile(r"You are (?:a )?Claude-Mem\b|Hello memory agent|<observed_from_primary_session>")
_CHORE = re.compile(
    r"Warmup(?: ping\b.{0,80})?\Z|\[OpenClaw heartbeat poll\]|Read HEARTBEAT\.md if it exists|<heartbeat>|<tick>"
)
_HEADING = re.compile(r"\s*#+ +(.+)")
_FILLER = ("No response requested.", "NO_REPLY", "HEARTBEAT_OK", "[SILENT]")


def inside(text: str, tag: str) -> str:
    """The content of the first such element, whatever its attributes."""
    opening = re.search(rf"<{tag}(?:\s[^<>]*)?>", text)
    return text[opening.end() :].partition(f"</{tag}>")[0].strip() if opening else ""


def fenced(pasted: str) -> str:
    """Text that the user passed on but did not write, as a Markdown block that nothing in it can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", pasted))])
    return "\n".join([fence, pasted.strip("\r\n"), fence])


def approved_plan(plan: str) -> str:
    """The prompt that a user's approval stands for. The agent wrote the plan, so it counts as pasted."""
    heading = _HEADING.match(plan)
    subject = f": {heading[1].removeprefix('Plan:').strip()}" if heading else "."
    return f"Implement the plan{subject}\n\n{fenced(plan.strip())}"


def without_injections(prompt: str, tags: re.Pattern[str] = _INJECTED) -> str:
    """A prompt without the elements that were put around it for the model's eyes. opencode's run ids rest on this."""
    kept, at = [], 0
    for opening in islice(tags.finditer(prompt), MAX_ELEMENTS):
        closing = f"</{opening[1]}>"
        end = prompt.find(closing, opening.end())
        if opening.start() >= at and end != -1:
            kept.append(prompt[at : opening.start()])
            at = end + len(closing)
    return "".join([*kept, prompt[at:]]).strip()


def own_words(prompt: str) -> str | None:
    """What is left for the user to have said. None if another program sent it all."""
    if "[no-canvas]" in prompt.lower():  # a wrong guess must not lose that
        return prompt
    text = without_injections(prompt)
    if _DIRECTIVE.search(text):
        return None
    if _PREAMBLE.match(text):
        text = _REQUEST.split(text)[-1].strip()
    if "-mode" in text:
        parts = f"\n\n{without_injections(text, _MODE_ELEMENT)}\n\n".split(_RULE)
        text = _RULE.join(part for part in parts if part.strip() and not (parts[1:] and _MODE_BANNER.match(part)))
    return prompt if text.strip() == prompt.strip() else text.strip() or None


def is_chore(prompt: str) -> bool:
    return bool(_CHORE.match(prompt))


def is_filler(reply: str) -> bool:
    return reply.strip() in _FILLER
