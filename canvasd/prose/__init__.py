"""Read what people and agents wrote, in English and in Traditional and Simplified Chinese."""

from canvasd.model.checks import OpenItem
from canvasd.prose.claims import unsupported_claims
from canvasd.prose.items import open_items
from canvasd.prose.prompts import constraints, is_substantive

__all__ = ["OpenItem", "constraints", "is_substantive", "open_items", "unsupported_claims"]
