"""How the conversation about a task stands. All of its text is redacted."""

from dataclasses import dataclass, field

from canvasd.model.events import Outcome

MAX_RULES = 20


@dataclass(slots=True)
class Rule:
    """Something that the user ruled, in their words."""

    text: str
    request: str  # the id of the message in which they did, so that undoing it undoes the rule


@dataclass(slots=True)
class Ending:
    """How the last run ended. Heartbeats and other silent runs do not count."""

    outcome: Outcome = "success"
    reply: str = ""  # the closing message; or, of a run that did not finish, the agent's last words
    reply_id: str = ""
    cause: str = ""  # the host's words for a failure
    waiting_for: str | None = None  # a question or approval left pending in a tool
    proposal: bool = False  # the reply is a plan that awaits approval


@dataclass(slots=True)
class Talk:
    started: float | None = None
    ending: Ending = field(default_factory=Ending)
    standing: Ending | None = None  # the ending before it, if the last run was only a thank-you
    rules: list[Rule] = field(default_factory=list)
    host_title: str | None = None
    quotes: list[str] = field(default_factory=list)  # the runs whose briefs the user pasted

    def rule(self, texts: list[str], request: str) -> None:
        known = {rule.text for rule in self.rules}
        self.rules += [Rule(text, request) for text in dict.fromkeys(texts) if text not in known]
        half = MAX_RULES // 2
        del self.rules[half:-half]  # the first ones came with the goal
