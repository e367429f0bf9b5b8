"""An invented `chat` session that ends in a handoff."""

from pathlib import Path

from canvasd.hosts import HOSTS
from canvasd.hosts.reader import Stream

SAMPLE = Path(__file__).with_name("sample.jsonl")


def sample_stream() -> Stream:
    return Stream(HOSTS["chat"], str(SAMPLE))
