"""What the model can answer, and the pieces that the protocols share."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict | str | Callable[[dict], dict]  # a function is given the model's request


@dataclass(frozen=True)
class Refuse:
    """HTTP 400."""

    message: str


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
