"""Shorten text, and show that it was shortened. Redact first: a cut secret is no longer recognisable."""

EXCERPT_BYTES = 4 * 1024
CLOSING_BYTES = 16 * 1024

GAP = "\n[…]\n"


def cut_line(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)].rstrip() + "…"


def cut_words(text: str, limit: int) -> str:
    """The same, but at the end of a word if one is near."""
    space = text.rfind(" ", max(limit - 16, limit // 2), limit) if len(text) > limit else -1
    return cut_line(text, limit) if space == -1 else text[:space].rstrip(" ·,…") + "…"


def cut_middle(text: str, limit: int) -> str:
    """At most `limit` bytes of UTF-8. More of the end is kept, since that is where results are."""
    if len(text) * 4 <= limit:
        return text
    data = text.encode()
    if len(data) <= limit:
        return text
    room = limit - len(GAP.encode())
    head = room * 2 // 5
    return data[:head].decode("utf-8", "ignore") + GAP + data[head - room :].decode("utf-8", "ignore")


def both_ends(texts: list[str], most: int) -> list[str]:
    """At most so many. The first ones are kept too, since they came with the goal."""
    return texts[: most // 2] + texts[most // 2 :][-most // 2 :]
