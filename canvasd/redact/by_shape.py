"""Keys that their own shape gives away."""

import re
import string
from collections.abc import Iterator

from canvasd.redact.finding import Pattern, Span

# A key is a run of these characters, this long at least. Both the search for runs and the pattern are made of them.
_CHARACTERS = string.ascii_letters + string.digits + "_-.:+="
_SHORTEST = 20
_SHAPES = "".join("x" if chr(code) in _CHARACTERS else " " for code in range(256)).encode()
_LEAD = r"[^A-Za-z0-9] (?: | (?<=\\)[nrt] | (?<=%)[0-9A-F]{2} | \d{1,3}m | bot )"  # an escape, a colour, a bot's URL
_VENDOR_KEY = Pattern(rf"{_LEAD}(?=[{re.escape(_CHARACTERS)}]{{{_SHORTEST}}})" r"""
    (   sk-(?=[\w-]{0,40}?(?:[A-Z]|\d[a-z]*\d|[a-z0-9]{16}))[\w-]{20,}   # OpenAI, Anthropic and their imitators
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{22,}
      | gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent)-[\w-]{20,}(?:\.\w\w\.\w{9})?
      | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b | LTAI[A-Za-z0-9]{16,} | AKID[A-Za-z0-9]{28,}
      | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}
      | (?:xox[a-z]|xapp)-\d[\w-]{10,}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{12,} | whsec_[A-Za-z0-9+=]{20,}
      | (?:npm|hf|gsk|r8|ntn|sbp|lin_api|do[opr]_v1|shp(?:at|ss|ca|pa)|secret|sk)_[A-Za-z0-9]{30,}
      | (?:pypi-Ag|dckr_pat_|sntry[su]_|glsa_|lsv2_(?:pt|sk)_|sb_secret_|hv[sb]\.|ATATT3|AGE-SECRET-KEY-1)[\w-]{20,}
      | (?:xai|pplx|tvly|nvapi|tskey)-(?=[\w-]{0,40}?[A-Za-z0-9]{20})[\w-]{20,} | dapi[0-9a-f]{32}
      | SG\.[\w-]{16,32}\.[\w-]{30,}
      | eyJ[\w-]{8,400}+\.[\w-]{8,}+(?:\.[\w-]+)*                        # JWT
      | \d{6,12}:(?:AA[\w-]{30,}|(?=[\w-]{0,34}[A-Z])[\w-]{35}(?![\w-])) # Telegram
      | [MNO][\w-]{22,27}\.[\w-]{6}\.(?=[\w-]{0,37}[\d-]|[\w-]{0,37}[A-Z]{2})[\w-]{27,}   # Discord
    )""")  # fmt: skip


def vendor_keys(text: str, lowered: bytes) -> Iterator[Span]:
    shape, end = lowered.translate(_SHAPES) + b" ", 0
    while (start := shape.find(b"x" * _SHORTEST, end)) != -1:
        end = shape.index(b" ", start)
        for match in _VENDOR_KEY.re.finditer(text[start - 1 : end] if start else " " + text[:end]):
            yield start - 1 + match.start(1), start - 1 + match.end(1)
