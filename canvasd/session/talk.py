"""How the conversation about a task stands. All of its text is redacted."""

from dataclasses import dataclass, field

from canvasd.model.events import Outcome

MAX_RULES = 20
MAX_ASIDES = 12


@dataclass(slots=True)
class Rule:
    """Something that the user ruled, in their words."""

    text: str
    request: str  # the id of the message in which they did, so that undoing it undoes the rule


@dataclass(slots=True)
class Ending:
    """How the last run ended. Heartbeats and other silent runs do not count."""

    outcome: Outcome = "success"
    reply: str = ""  # the closing message; or, of a run that has none, the agent's last words
    reply_id: str = ""  # of a closing message
    cause: str = ""  # the host's words for a failure
    question: str | None = None  # what the user must answer or approve before the work can go on
    began: int = 0  # the task's clock when the run began


@dataclass(slots=True)
class Talk:
    started: float | None = None
    ending: Ending = field(default_factory=Ending)
    standing: Ending | None = None  # the ending before it, if the last run was only a thank-you
    handed_off: bool = False
    rules: list[Rule] = field(default_factory=list)
    in_passing: list[str] = field(default_factory=list)  # ids of requests that only answer the agent, or wrap up
    picks: list[str] = field(default_factory=list)  # ids of requests that chose from a list, whose item they now name
    afresh: int = 0  # the task's clock when the user last came back from a pause with another subject
    asides: list[str] = field(default_factory=list)  # what the agent found out on the way, as it said it
    before: list[str] = field(default_factory=list)  # the session's earlier tasks, a line or two each
    earlier_checks: bool = False  # one of those ran a check, or may have
    host_title: str | None = None
    quotes: list[str] = field(default_factory=list)  # the tasks whose briefs the user pasted

    def pass_over(self, request: str) -> None:
        self.in_passing = [*self.in_passing[-MAX_RULES:], request]

    def pick(self, request: str) -> None:
        self.picks = [*self.picks[-MAX_RULES:], request]

    def rule(self, texts: list[str], request: str) -> None:
        for text in texts:
            if not any(text in rule.text for rule in self.rules):
                self.rules.append(Rule(text, request))
        half = MAX_RULES // 2
        del self.rules[half:-half]  # the first ones came with the goal
