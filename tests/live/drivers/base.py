from abc import ABC, abstractmethod
from pathlib import Path

DUMMY_KEY = "dummy-key-for-the-mock-model"


class Driver(ABC):
    program: str
    ready_mark: str | None = None  # on the screen once a resumed session takes typing; None if it takes none
    records_an_abort = True  # if not, only the next prompt shows that a run was interrupted

    def __init__(self, project, model_url):
        self.project, self.model_url = project, model_url

    @abstractmethod
    def set_up(self):
        """Write the host's config, and start whatever it keeps running."""

    @abstractmethod
    def prompt(self, text, first):
        """The arguments that play one run of the session, and exit."""

    @abstractmethod
    def shell(self, command):
        """The model's call that runs a command."""

    @abstractmethod
    def edit(self, name, old_line, new_line):
        """The model's call that changes a line of a project file."""

    def false_endings(self, text):
        """Replies with this text that the host stores as if they ended the run, though it goes on."""
        return []


def write_at_home(name, text):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
