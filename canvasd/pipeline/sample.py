"""An invented `chat` session that ends in a handoff."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("sample.jsonl")
