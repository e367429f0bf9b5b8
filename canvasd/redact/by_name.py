"""Secrets that their name gives away: assignments, JSON, headers, flags, query strings and sentences."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from canvasd.redact.finding import STAND_IN, Pattern, Span, positions


class _Kind(Enum):
    PASSWORD = auto()  # may be any word
    SECRET = auto()  # made by a machine
    HEADER = auto()  # a secret after an optional scheme
    COOKIE = auto()
    VAGUE = auto()  # such as `key`: only a value that looks random counts


NAME_WORDS = ("key", "token", "pass", "pwd", "secret", "auth", "cookie", "credential", "sig")
_KINDS = {
    _Kind.PASSWORD: Pattern(r"(?:pass_?(?:word|wd|phrase|code)|[a-z]_pwd|(?:db|user|admin|root|smtp|mail)_?pass)$"),
    _Kind.HEADER: Pattern(r"authorization$"),
    _Kind.COOKIE: Pattern(r"cookies?$"),
    _Kind.SECRET: Pattern(r"""
        (?: secret | (?<!page_)(?<!next_)(?<!max_)(?<![be]os_)(?<!pad_)(?<!unk_)token | credentials?
          | (?:api|access|private|secret|signing|encryption|master|license|auth|app|account|subscription|admin)_?key
        )$"""),
    _Kind.VAGUE: Pattern(r"""
        (?: (?<!public_)(?<!pub_)(?<!cache_)(?<!primary_)(?<!foreign_)(?<!session_)(?<!idempotency_)(?<![a-z])key
          | (?<![a-z])(?:pass|pwd|auth|sig|signature|api_?keys|passwords|secrets)
          | (?:secret|token|password|api_key)_(?!(?:id|hash|sha|file|path|dir|url|uri|name|arn|type|address)$)[a-z]+
        )$"""),
}
_NAME_BACKWARDS = Pattern(r"[\w-]*")
_WORD_BREAK = Pattern(r"(?<=[a-z0-9])(?=[A-Z])|[_-]+")
_QUALIFIER = Pattern(r"(?:_?\d+|_(?:value|base|b64|prod|production|dev|test|staging|live|old|new|confirmation))+$")
_AFTER_NAME = Pattern(r"""
    (?P<rest>[\w-]{0,40}+)
    (?: \\{0,7}["']?,?(?>\s|\\n){1,40}+\\{0,7}["']?value\\{0,7}["']?[:=][ ]?            # a name and value pair
      | \\{0,7}",\\{0,7}"value\\{0,7}":
      | (?:\\{0,7}["'`]\]?|\*\*)? (?::[ ]?&?[A-Za-z]{3,9}(?=[ ]=[ ]))?                  # a closing quote, a type
        [ \t]{0,40}+ (?P<sign>:=|=>|\?=|=(?!=)|:(?![:/])|[：＝]|[就]?[是为為][:：]?) (?:\*\*(?=\s))? [ \t]{0,40}+
        (?:[|>]-?\r?\n[ ]{1,40}+)?                                                      # a YAML block
      | (?P<tag>>)(?=[^<>\s]{1,200}</)
      | (?P<loose>\\{0,7}["'],[ ]?(?=\\{0,7}["'])|[ ](?:is|was)(?:[ ]now)?:?[ ]|[ \t]{1,8}+)
        (?P<plain>(?![^\s\d@#$%^&*!]{0,60}+[\d@#$%^&*!]|\\{0,7}["']))?                  # only a word follows
    )""")
_SCHEME = Pattern(r"(?i:bearer|basic|token|bot|digest|negotiate|api-?key|key|oauth|ssws)[ ]+")
_OPENING_QUOTE = Pattern(r"""(?:[bfr](?=["']))?(\"\"\"|'''|\\{0,7}["']|[`“‘「『])""")
_CLOSING_QUOTES = {"“": "”", "‘": "’", "「": "」", "『": "』"}
_BARE = Pattern(r"""(?:[^\s"'`\\<>&,;\u2000-\U0010ffff]|[&,;](?![\w.-]{1,40}=|[\w ]{1,20}=|amp;)(?=[\w!@#$%^*]))*""")
_COOKIES = Pattern(
    r"""[\w.%-]{1,100}=(?:"[^"\s]{1,200}")?[!#-&(-:<-\[\]-_a-~]*(?:;[ ]?[\w.%-]{1,100}=[!#-&(-:<-\[\]-_a-~]*)*"""
)
_CODE = Pattern(r"""
    [!&*(]? [A-Za-z_$][\w$]* (?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)* !? [(\[] (?:[^)\]]*$|.*[)\]](?:\.\w+)*$)   # a call
    | [!&*]? [A-Za-z_$]+ (?:(?:\??\.|::|->)(?:[A-Za-z_$]+\d?|[A-Z0-9_]+))+ !?$                             # a field
    | [\[{(]""")
_IDENTIFIER = Pattern(r"_+[a-z]+$ | _*[A-Za-z][a-z]*(?:_[a-z]+|[A-Z][a-z]+)+$ | [A-Z]+(?:_[A-Z]+)+$")
_TYPE_ENDINGS = ("Token", "Key", "Str", "String", "Bytes", "Credential", "Credentials")  # `token: AccessToken`
_LINE_END = Pattern(r"""[ \t]*(?:$|[\r\n#"'`]|\\[rn]|[\u3000-\uffef])""")
_RANDOM = Pattern(r"""
    (?=.*\d[A-Za-z]+\d|.*[a-z][A-Z]+\d|.*[A-Za-z]\d{4}|.*\w=+$) (?=.*[A-Za-z0-9]{12})
    (?!.*[-_:/][a-z]{4,}[-_:/][a-z]{4,}[-_:/])
    [\w+/=.~%:-]{16,}$""")
_PASSWORD_LIKE = Pattern(
    r"(?=.*[A-Za-z])(?=.*[\d@#$%^&*]|.*!.)(?!(?:argon|sha|utf|base|pbkdf|oauth)-?\d)\S{6,}$|\d{6,}$"
)
_WORDS_AFTER_A_FLAG = ("flag", "flags", "option", "options", "argument", "and", "for", "the", "with")
_PROBE = 200  # a value is judged by this many characters, and read to its end only if it is a secret

LABEL_HINTS = "密钥鑰令杖凭憑授パ"
_LABEL = Pattern(r"""
    (?: (?P<password>密[码碼]|口令|授[权權][码碼]|パスワード) | [密秘金私][钥鑰]|令牌|[权權]杖|凭[证据]|憑[證據] )
    (?:\\{0,7}["']|\*\*)? [ ]{0,8}+
    (?P<sign>[:：=＝]|(?:就|已?[改设設][置定]?)?[是为為成は][ ]?[:：]?)? (?:\*\*(?=\s))? [ \t\u3000]{0,8}+""")


class _Setting(Enum):
    """What surrounds a value, which says how likely a bare word is to be the secret itself."""

    LITERAL = auto()  # a shell variable, a flag or a query string
    CONFIG = auto()  # YAML or a label: a word that does not end its line may be a variable, or start a sentence
    CODE = auto()  # a word that is spelled like a variable is one
    PROSE = auto()  # nothing says that a value follows at all


@lru_cache(maxsize=1024)
def _kind_of(name: str) -> _Kind | None:
    words = _QUALIFIER.re.sub("", _WORD_BREAK.re.sub("_", name).lower().strip("_"))
    if name.endswith("_PASS") or name in ("Pwd", "--pass", "--pwd"):
        return _Kind.PASSWORD
    return next((kind for kind, pattern in _KINDS.items() if pattern.re.search(words)), None)


def named_values(text: str, lowered: str, word: str) -> Iterator[Span]:
    done = 0
    for at in positions(lowered, word):
        if at < done or not (after := _AFTER_NAME.re.match(text, at)):
            continue
        if after["plain"] is not None and "--" not in text[max(at - 30, 0) : at]:
            continue
        before = _NAME_BACKWARDS.re.match(text[max(at - 60, 0) : at][::-1])
        start = at - (before.end() if before else 0)
        lead = text[start - 1 : start]
        name = text[start + (lead == "\\" and start < at) : after.end("rest")]  # the n of an escaped newline
        if lowered.endswith(("api ", "secret ", "access ", "private "), 0, start) and name.lower() == "key":
            name = "api_key"
        if not (kind := _kind_of(name)) or (lead == "/" and after["sign"] != "=" and name.isalpha()):
            continue
        if name.startswith("--") and not name.startswith(("--no-", "--ask-", "--with-")):
            setting = _Setting.CODE if after["loose"] and kind is not _Kind.PASSWORD else _Setting.LITERAL
        elif after["loose"]:
            setting = _Setting.PROSE
        elif after["tag"] or (after[0].endswith(after["rest"] + "=") and (name.isupper() or lead in ("?", "&", ";"))):
            setting = _Setting.LITERAL
        else:
            setting = _Setting.CODE if " = " in after[0] else _Setting.CONFIG
        if kind is _Kind.VAGUE and lead in ("?", "&"):
            kind = _Kind.SECRET
        if span := _value(text, after.end(), name, kind, setting):
            done = span[1]
            yield span


def labelled_values(text: str) -> Iterator[Span]:
    done = 0
    for label in _LABEL.re.finditer(text):
        kind = _Kind.PASSWORD if label["password"] else _Kind.SECRET
        setting = _Setting.LITERAL if label["sign"] else _Setting.PROSE
        if label.start() >= done and (span := _value(text, label.end(), "", kind, setting)):
            done = span[1]
            yield span


@lru_cache(maxsize=32)
def _quoted_body(opening: str) -> re.Pattern[str]:
    """A string whose quote stands behind n backslashes writes each backslash of its own as 2n + 2."""
    closing, depth = re.escape(_CLOSING_QUOTES.get(opening, opening)), opening.count("\\") + 1
    return re.compile(rf"(?>(?!{closing})(?:\\{{{depth}}}{closing}|\\{{{2 * depth}}}|.))*+(?P<closed>(?={closing}))?")


def _value(text: str, at: int, name: str, kind: _Kind, setting: _Setting) -> Span | None:
    """Where the value at `at` lies, if it is a secret."""
    body, quoted = _BARE.re, False
    if quote := _OPENING_QUOTE.re.match(text, at):
        at = quote.end()
        probe = _quoted_body(quote[1]).match(text, at, at + _PROBE)
        if probe and (probe["closed"] is not None or probe.end() == at + _PROBE):
            body, quoted = probe.re, True
    if kind is _Kind.COOKIE:
        cookies = (
            _COOKIES.re.match(text, at) if not STAND_IN.re.match(text[at : at + _PROBE].partition("=")[2]) else None
        )
        return cookies.span() if cookies else None
    if scheme := _SCHEME.re.match(text, at, at + 20):
        at = scheme.end()
        if kind is _Kind.HEADER and setting is not _Setting.PROSE:
            setting = _Setting.LITERAL
    if not (probe := body.match(text, at, at + _PROBE)):
        return None
    value = probe[0] if quoted else _without_punctuation(probe[0])
    end = at + len(value)
    if len(value) < 3 or not _is_secret(value, name, kind, setting, quoted, _LINE_END.re.match(text, end) is not None):
        return None
    if probe.end() == at + _PROBE and (whole := body.match(text, at)):
        end = whole.end()
    return at, end


def _without_punctuation(value: str) -> str:
    """Drop the full stop or closing bracket that belongs to the text around a bare value."""
    if value.endswith("..."):
        return value
    return value.rstrip(".:" + "".join(pair[1] for pair in ("()", "[]", "{}") if pair[0] not in value))


def _is_secret(value: str, name: str, kind: _Kind, setting: _Setting, quoted: bool, ends_line: bool) -> bool:
    if value[0] in " ),;" or (not quoted and _CODE.re.match(value) and not _is_literal(value, setting)):
        return False
    if kind is _Kind.VAGUE or (setting is _Setting.PROSE and kind is not _Kind.PASSWORD):
        is_hash = not name.isupper() and len(value) in (40, 64) and not value.strip("0123456789abcdef")
        return bool(_RANDOM.re.match(value)) and not is_hash and not STAND_IN.re.match(value)
    if setting is _Setting.PROSE:
        return bool(_PASSWORD_LIKE.re.match(value)) and not STAND_IN.re.match(value)
    if STAND_IN.re.match(value):
        return False
    if kind is _Kind.PASSWORD:
        if quoted:
            return not (" " in value and "password" in value.lower())  # a form's label, or an error message
        if setting is _Setting.LITERAL:
            return value.lower() not in _WORDS_AFTER_A_FLAG
    elif " " in value or not value.isascii() or (value.isdigit() and len(value) < 10):
        return False
    elif name.isupper() and setting is _Setting.LITERAL:
        return True
    elif len(value) < 6:
        return False
    elif quoted or setting is _Setting.LITERAL:
        return name.lower() != "token" or len(value) >= 12 or not value.isalpha()  # a lexer's token is a word
    if value.lower() in name.lower():
        return False
    if _IDENTIFIER.re.match(value):
        return setting is _Setting.CONFIG and ends_line and not value.endswith(_TYPE_ENDINGS)
    if value.replace("-", "").isalpha():
        return len(value) >= 16 or (ends_line and name.lower() not in ("token", "authorization"))
    return True


def _is_literal(value: str, setting: _Setting) -> bool:
    """In `PASSWORD=open.sesame` the dot is no field access, but in `TOKEN=os.environ[...]` it is."""
    return setting is _Setting.LITERAL and "(" not in value and "[" not in value and ".env." not in value
