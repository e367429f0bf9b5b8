"""The names of secrets. The stems that are searched for come from the same rows that say what a name means."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from canvasd.redact.finding import Pattern, positions


class Kind(Enum):
    PASSWORD = auto()  # may be any word
    HEADER = auto()  # a secret after an optional scheme
    COOKIE = auto()
    SECRET = auto()  # made by a machine
    VAGUE = auto()  # such as `key`: only a value that looks random counts


class Name(NamedTuple):
    start: int
    end: int
    text: str
    kind: Kind


_ALONE = r"(?<![a-z])"
_OWNER = r"(?:db|sql|pg|redis|user|admin|root|smtp|mail|ftp|ssh|ldap|bind|proxy|wifi|login|sudo|store|key|require)_?"
_SECRET_KEY = r"(?:api|access|private|secret|signing|encryption|master|license|auth|app|account|subscription|admin)_?"
_OF_SOMETHING = r"_(?!(?:id|hash|sha|file|path|dir|url|uri|name|arn|type|address)$)[a-z]+"

# How a name ends, once it is in snake_case: (kind, before the stem, the stem, after it). The first match wins.
_ENDINGS = (
    (Kind.PASSWORD, "", "pass", "_?(?:word|wd|phrase|code|wort)"),
    (Kind.PASSWORD, _OWNER, "pass", ""),
    (Kind.PASSWORD, rf"(?:[a-z0-9]_|{_OWNER})", "pw", "d?"),
    (Kind.PASSWORD, _ALONE, "psw", "d?"),
    (Kind.PASSWORD, _ALONE, "psk", ""),
    (Kind.PASSWORD, "master", "auth", ""),
    (Kind.HEADER, "", "auth", "orization"),
    (Kind.COOKIE, "", "cookie", "s?"),
    (Kind.SECRET, "", "secret", "(?:_string)?"),
    (Kind.SECRET, "(?<!page_)(?<!next_)(?<!max_)(?<![be]os_)(?<!pad_)(?<!unk_)", "tok", "en"),
    (Kind.SECRET, "", "cred", "(?:entials?|s)"),
    (Kind.SECRET, _SECRET_KEY, "key", ""),
    (Kind.SECRET, "", "key", "_data"),
    (Kind.VAGUE, rf"(?<!public_)(?<!pub_)(?<!cache_)(?<!primary_)(?<!foreign_)(?<!session_)(?<!idempotency_){_ALONE}",
     "key", ""),
    (Kind.VAGUE, "api_?", "key", f"(?:s|{_OF_SOMETHING})"),
    (Kind.VAGUE, _ALONE, "pass", f"(?:words|word{_OF_SOMETHING})?"),
    (Kind.VAGUE, "", "secret", f"(?:s|{_OF_SOMETHING})"),
    (Kind.VAGUE, _ALONE, "tok", f"(?:en{_OF_SOMETHING})?"),
    (Kind.VAGUE, _ALONE, "pw", "d?"),
    (Kind.VAGUE, _ALONE, "cred", ""),
    (Kind.VAGUE, _ALONE, "auth", ""),
    (Kind.VAGUE, _ALONE, "sig", "(?:nature)?"),
    (Kind.VAGUE, _ALONE, "pat", ""),
    (Kind.VAGUE, "", "_sk", ""),
    (Kind.VAGUE, "", "_pin", ""),
    (Kind.VAGUE, _ALONE, "salt", ""),
)  # fmt: skip
_KINDS = [(kind, Pattern(f"{before}{stem}{after}$")) for kind, before, stem, after in _ENDINGS]
_STEMS = {stem for _, _, stem, _ in _ENDINGS}
_NAME = Pattern(r"[\w-]{0,60}")
_WORD_BREAK = Pattern(r"(?<=[a-z0-9])(?=[A-Z])|[_-]+")
_QUALIFIER = Pattern(r"(?:_?\d+|_(?:value|base|b64|prod|production|dev|test|staging|live|old|new|confirmation))+$")
# Too short to mean much in code, but plain as a variable of the environment or a flag.
_SHORT_PASSWORD = Pattern(r"(?:\w*_)?(?:PASS|PW|PIN)(?:_?\d+)?$ | Pwd$ | --(?:[a-z]+-)*(?:pass|pwd?)$")
_SHORT_SECRET = Pattern(r"(?:\w*_)?(?:PAT|TOK|CRED)(?:_?\d+)?$ | \w+_SK$ | --pat$")
_CJK_NAMES = {
    Kind.PASSWORD: "密码 密碼 口令 授权码 授權碼 パスワード",
    Kind.SECRET: "密钥 密鑰 秘钥 秘鑰 金鑰 私钥 私鑰 令牌 權杖 凭证 凭据 憑證 憑據",
}


def names(text: str, lowered: str) -> Iterator[Name]:
    """In the order of the text, each once."""
    found = [at for stem in _STEMS if stem in lowered for at in positions(lowered, stem)]
    end = 0
    for at in sorted(found):
        if at < end or not (rest := _NAME.re.match(text, at)):
            continue
        before = _NAME.re.match(text[max(at - 60, 0) : at][::-1])
        start, end = at - (before.end() if before else 0), rest.end()
        start += start < at and text.endswith("\\", 0, start)  # the n of an escaped newline
        name = text[start:end]
        if name.lower() == "key" and lowered.endswith(("api ", "secret ", "access ", "private "), 0, start):
            name = "api_key"
        if kind := _kind_of(name):
            yield Name(start, end, name, kind)


def cjk_names(text: str) -> list[Name]:
    found = [(kind, word) for kind, words in _CJK_NAMES.items() for word in words.split() if word[0] in text]
    return sorted(Name(at, at + len(word), word, kind) for kind, word in found for at in positions(text, word))


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> Kind | None:
    if _SHORT_PASSWORD.re.match(name) and name != "PASS":
        return Kind.PASSWORD
    if _SHORT_SECRET.re.match(name):
        return Kind.SECRET
    words = _QUALIFIER.re.sub("", _WORD_BREAK.re.sub("_", name).lower().strip("_"))
    return next((kind for kind, pattern in _KINDS if pattern.re.search(words)), None)
