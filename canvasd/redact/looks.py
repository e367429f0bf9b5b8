"""How much a value, taken alone, looks like a secret. The less its surroundings say, the more it must."""

from canvasd.redact.finding import Pattern

_STAND_IN = Pattern(r"""
      \[redacted\] | \W*$
    | \$[{(] | \$[A-Za-z_]+\d?$ | \$[A-Z_][A-Z0-9_]*$ | \$\d$ | \$env: | %\w+%$                 # a variable
    | \{\{ | [#]?\{[A-Za-z_.\[\]'"()]*\d?\}(?:$|\W) | %(?:\(\w+\))?s$                           # a template's slot
    | <.*>$ | <\D*$ | [A-Za-z_-]{0,12}(?:\.\.\.|\*{3,}|[xX]{3,})$ | (?i:your|insert)[-_ ]       # a placeholder
    | (?:~|\.\.?)/ | (?:/[A-Za-z.]?[a-z0-9_.-]{1,30})+/?$ | (?:https?|op|file)://               # where it is kept
    | (?i:true|false|null|none|nil|undefined|yes|no|required|optional|redacted|hidden|unset|empty|missing|include
         |omit|same-origin|str|string|bytes|bool|boolean|int|number|any|text|read|write)$""")
_WELL_KNOWN = Pattern(r"""
      (?i:argon|sha|utf|base|pbkdf|oauth|aes|rsa|ed|x|secp|md|hs|rs|es|u?int|varchar|ipv|tls|v|rfc|cve|win)[-_(]?\d
    | [\w.@/\[\]-]+\.[a-z]{1,5}(?::\d+|\#L\d+)*(?:-L?\d+)?$               # a file, a host or an e-mail address
    | [\w.@-]*(?:/[a-z_.-]+\d?[a-z]?)+/?$                                      # a path or a package
    | [\d.,+-]+-?(?:[A-Za-z]+(?:-[a-z]+)*|%)$ | \d{4}-\d\d-\d\d | \#\d+$  # a quantity, a date, an issue
    | [\w.]+[(\[]\D*$ | [*@&]+[A-Za-z_.-]+\**$                            # code, a mention, emphasis
    | \d+:\w+$                                                            # a numbered line""")
_ELSEWHERE = Pattern(r"""
      \[redacted\] | \$[{(] | \{\{ | \.{0,2}/[a-z.] | ~/ | \w+://     # a reference, a path or a URL
    | [a-z]{2,8}_01[A-Za-z0-9]{20} | call_ | [A-Z]{1,4}_kw | sha\d+-  # the id of a message, a call or a file""")
_HASH = Pattern(r"(?:[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64})$")
_PASSWORD = Pattern(r"(?=.*[A-Za-z])(?=.*[\d@#$%^&*]|.*!.)\S{6,}$|\d{6,}$|[a-z]{3,}(?:-[a-z]{3,}){3,}$")
_WORD_YEAR_SYMBOL = Pattern(r"[A-Z][A-Za-z]+(?:\d{2,}[!@#$%*]+|[!@#$%*]\d{2,})$")
_TOKEN = Pattern(r"""
    (?=.*\d[A-Za-z]+\d|.*[a-z][A-Z]+\d|.*[A-Za-z]\d{4}|.*\w=+$) (?=.*[A-Za-z0-9]{12})
    (?!.*[-_:/][a-z]{4,}[-_:/][a-z]{4,}[-_:/])
    [\w+/=.~%:-]{16,}$""")
_SYLLABLE = Pattern(r"[A-Z]?[a-z]+ | [A-Z]+(?![a-z]) | \d+")
_MIXED = Pattern(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d|.*[A-Za-z]{12})\S{8}")
_SHORT_RUN = Pattern(r"[A-Za-z0-9]{5}")
_LONG_RUN = Pattern(r"[A-Za-z0-9]{12,}")


def stands_in(value: str) -> bool:
    """It stands where a secret would, and is none."""
    return bool(_STAND_IN.re.match(value)) and not _holds_noise(value)


def like_a_password(value: str) -> bool:
    """More than a word, such as `hunter2`."""
    return like_noise(value) or (bool(_PASSWORD.re.match(value)) and not _is_public(value))


def like_a_token(value: str) -> bool:
    """Long, and made by a machine."""
    return bool(_TOKEN.re.match(value)) and not _is_public(value)


def like_a_hash(value: str) -> bool:
    return bool(_HASH.re.match(value))


def like_noise(value: str) -> bool:
    """Letter cases and digits change faster than in any name, as in `Tr0ub4dor`; or it is of the kind `Summer24!`."""
    if not _MIXED.re.match(value):
        return False
    is_odd = _WORD_YEAR_SYMBOL.re.match(value) or (_SHORT_RUN.re.search(value) and _is_choppy(value))
    return _holds_noise(value) or (bool(is_odd) and not _is_public(value))


def _holds_noise(value: str) -> bool:
    runs = _LONG_RUN.re.findall(value)
    return any(_MIXED.re.match(run) and _is_choppy(run) for run in runs) and not _ELSEWHERE.re.match(value)


def _is_choppy(value: str) -> bool:
    syllables = _SYLLABLE.re.findall(value)
    return len(syllables) >= 5 and sum(map(len, syllables)) < 2.8 * len(syllables)


def _is_public(value: str) -> bool:
    return stands_in(value) or bool(_WELL_KNOWN.re.match(value) or _ELSEWHERE.re.match(value))
