"""Guessing which word was meant."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


def fold(word: str) -> str:
    """The same for camelCase, snake_case, kebab-case and spaced spellings."""
    return re.sub(r"[\s_-]", "", word).lower()


def closest(word: str, choices: Iterable[str]) -> str | None:
    folded = {fold(choice): choice for choice in choices}
    matches = get_close_matches(fold(word), folded, n=1, cutoff=0.7)
    if not matches and len(fold(word)) >= 4:
        matches = [choice for choice in folded if choice.startswith(fold(word)) or choice.endswith(fold(word))]
    return folded[matches[0]] if matches else None
