"""Replace recognisable secrets with `[redacted]`, keeping the names around them.

Each finder yields the spans of one kind of secret. Nearly all text is clean, so a finder first looks for a literal in
a lower-case ASCII copy of the text, and runs a regular expression only where that is found. A finder looks a bounded
distance ahead unless it is consuming a secret, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache

MARK = "[redacted]"

Span = tuple[int, int]


class Redactor:
    """Call it on text before that text is cut, stored or shown. Each match of an extra pattern is replaced whole."""

    def __init__(self, extra_patterns: tuple[str, ...] = ()) -> None:
        self._extra = [re.compile(pattern) for pattern in extra_patterns]

    def __call__(self, text: str) -> str:
        # A mark makes a word boundary that was not there, which can reveal a neighbour. So look again.
        for _ in range(4):
            spans = _secrets(text)
            for pattern in self._extra:
                spans += [match.span() for match in pattern.finditer(text) if match[0]]
            if not spans or (masked := _mask(text, spans)) == text:
                break
            text = masked
        return text


def _secrets(text: str) -> list[Span]:
    folded = text.encode("ascii", "replace").lower()  # one byte a character, so positions carry over
    spans: list[Span] = []
    if _LONG_RUN in (shape := folded.translate(_SHAPES)):
        spans += _vendor_keys(text, shape)
    lowered = folded.decode()
    for word in _NAME_WORDS:
        if word in lowered:
            spans += _named_values(text, lowered, word)
    for character, places in _PLACES:
        if character in text:
            for literal, place in places:
                if literal in lowered:
                    spans += _placed_values(text, place)
    if "V" in text and "PRIVATE KEY" in text:
        spans += _private_keys(text)
    if not text.isascii() and any(map(text.__contains__, _LABEL_HINTS)):
        spans += _labelled_values(text)
    return spans


def _mask(text: str, spans: list[Span]) -> str:
    """Spans that touch become one mark. Marks already there count as spans, so no pattern can eat into one."""
    pieces, done = [], -1
    for start, end in sorted(spans + [(at, at + len(MARK)) for at in _positions(text, MARK)]):
        if start > done:
            pieces += [text[max(done, 0) : start], MARK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _positions(text: str, literal: str) -> Iterator[int]:
    at = -1
    while (at := text.find(literal, at + 1)) != -1:
        yield at


class _Pattern:
    """Compiled on first use. ASCII mode, since to Unicode there is no word boundary between Chinese and a key."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def re(self) -> re.Pattern[str]:
        return re.compile(self._source, re.ASCII | re.VERBOSE)


# Keys that their own shape gives away.

_LONG_RUN = b"x" * 20
_SHAPES = "".join("x" if c.isalnum() or c in "_-" else "." if c in ".:" else " " for c in map(chr, range(256))).encode()
_VENDOR_KEY = _Pattern(r"""
    [^A-Za-z0-9] (?: | (?<=\\)[nrt] | (?<=%)[0-9A-F]{2} | \d{1,3}m | bot )   # an escape, a colour code, a bot's URL
    (   sk-(?=[\w-]{0,40}?(?:[A-Z]|\d[a-z]*\d|[a-z0-9]{16}))[\w-]{20,}   # OpenAI, Anthropic and their imitators
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{22,}
      | gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent)-[\w-]{20,}(?:\.\w\w\.\w{9})?
      | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b | LTAI[A-Za-z0-9]{16,} | AKID[A-Za-z0-9]{28,}
      | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}
      | (?:xox[a-z]|xapp)-\d[\w-]{10,}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{12,} | whsec_[A-Za-z0-9+/=]{20,}
      | (?:npm|hf|gsk|r8|ntn|sbp|lin_api|do[opr]_v1|shp(?:at|ss|ca|pa)|secret|sk)_[A-Za-z0-9]{30,}
      | (?:pypi-Ag|dckr_pat_|sntry[su]_|glsa_|lsv2_(?:pt|sk)_|sb_secret_|hv[sb]\.|ATATT3|AGE-SECRET-KEY-1)[\w-]{20,}
      | (?:xai|pplx|tvly|nvapi|tskey)-(?=[\w-]{0,40}?[A-Za-z0-9]{20})[\w-]{20,} | dapi[0-9a-f]{32}
      | SG\.[\w-]{16,32}\.[\w-]{30,}
      | eyJ[\w-]{8,400}+\.[\w-]{8,}+(?:\.[\w-]+)*                        # JWT
      | \d{6,12}:(?:AA[\w-]{30,}|(?=[\w-]{0,34}[A-Z])[\w-]{35}(?![\w-])) # Telegram
      | [MNO][\w-]{22,27}\.[\w-]{6}\.(?=[\w-]{0,37}[\d-]|[\w-]{0,37}[A-Z]{2})[\w-]{27,}   # Discord
    )""")


def _vendor_keys(text: str, shape: bytes) -> Iterator[Span]:
    end = 0
    while (found := shape.find(_LONG_RUN, end)) != -1:
        start, end = shape.rfind(b" ", end, found) + 1, shape.find(b" ", found)
        end = len(text) if end == -1 else end
        for match in _VENDOR_KEY.re.finditer(text[start - 1 : end] if start else " " + text[:end]):
            yield start - 1 + match.start(1), start - 1 + match.end(1)


# Secrets that their place gives away. The secret is the last group that matched.

_ARGUMENT = r"""(?: '([^'\n]{1,200})' | \\?"([^"\\\n]{1,200})\\?" | ((?!-)[!#-&(-:=?-\[\]-_a-{}~]+) )"""
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?"
_USERINFO = _Pattern(r"""
    :(?://|\\/\\/) (?: [\w.%+@-]{0,100}+ : (?!\d+[/?#,]) ( [!#-&(-.0-\[^-~]{1,300} | [\w+/=%-]{1,300} )
                     | ([\w-]{20,300}) ) @(?=[\w\[$<{-])""")
_WEBHOOK = _Pattern(r"""
    hook (?: s\.slack\.com/(?:services|workflows|triggers) | s\.zapier\.com/hooks/catch
           | \.office\.com/webhookb2 | (?<=/webhook)s/\d{15,22} | (?<=/bot/v2/hook) ) / ([\w/@-]{12,})""")
_BEARER = _Pattern(r"(?i:bearer)[ ]+((?=[\w.~+/-]{0,40}\d|[\w.~+/]{20})[\w.~+/-]{7,}[\w~+/-]=*)")
_SQL_USER = _Pattern(rf"(?i:identified[ ]by)[ ]+(?=['\"]){_ARGUMENT}")
_CURL = _Pattern(rf"""
    curl(?=[ ]){_SAME_COMMAND}[ ]
    (?: (?:-[a-zA-Z]{{0,4}}u|-U|--(?:proxy-)?user)[ =]?
        (?: ["'][^\s:"']{{0,100}}:([^"'\n]{{1,200}})["'] | [^\s:]{{0,100}}:{_ARGUMENT} )
      | -b[ ](?=[^\s=]{{1,100}}=){_ARGUMENT} )""")
_SHORT_FLAG = _Pattern(rf"""
    (?: m(?:ysql|ariadb){_SAME_COMMAND}[ ]-p | sshpass[ ]-p[ ]?
      | login(?=[ ]){_SAME_COMMAND}[ ]-p[ ] | mongo(?:sh|dump|restore)?(?=[ ][^\n]{{0,200}}-u[ ]){_SAME_COMMAND}[ ]-p[ ]
    ) {_ARGUMENT}""")
_REDIS = _Pattern(rf"redis-cli{_SAME_COMMAND}[ ]-a[ ]{_ARGUMENT}")

# Grouped by a character that they need, since one character is far quicker to look for than a word.
_PLACES = (
    ("@", [("://", _USERINFO), (":\\/", _USERINFO)]),
    ("/", [("hook", _WEBHOOK)]),
    ("-", [("curl ", _CURL), (" -p", _SHORT_FLAG), ("redis-cli", _REDIS)]),
    (" ", [("bearer ", _BEARER)]),
    ("'", [("identified by", _SQL_USER)]),
)


def _placed_values(text: str, place: _Pattern) -> Iterator[Span]:
    for match in place.re.finditer(text):
        if not _STAND_IN.re.match(match[match.lastindex or 0]):
            yield match.span(match.lastindex or 0)


# Private keys, which tools often cut at one end, indent, number or escape.

_ARMOUR = _Pattern(r"-{3,5}[ ]?(?:(BEGIN)|END)[A-Z0-9 ]{0,30}[ ]PRIVATE[ ]KEY(?:[ ]BLOCK)?[ ]?-{0,5}")
_BASE64 = r"[A-Za-z0-9+/=]"
_GAP = r"""(?:\\+[rn]|[rn]\\|\d{1,6}[\t→]|[\t→]\d{1,6}|\+(?=\s)|[\s"',>|#\\-]){0,40}+"""  # also when read backwards
_KEY_HEAD = _Pattern(rf"""
    (?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,100}})*+ (?:{_GAP}{_BASE64}{{16,}}+)++
    (?:(?:\r?\n|\\+n){_BASE64}++(?![^\r\n"\\.…]))?""")
_KEY_TAIL_BACKWARDS = _Pattern(rf"(?:{_GAP}{_BASE64}{{1,15}}+(?!{_BASE64})){{0,2}}(?:{_GAP}{_BASE64}{{16,}}+)++")
_KEY_BODY = _Pattern(rf"{_BASE64}{{40}} | \A(?:\s|\\+[rn])++{_BASE64}++(?:(?:\s|\\+[rn])++{_BASE64}*+)*+\Z")


def _private_keys(text: str) -> Iterator[Span]:
    previous = None
    for line in _ARMOUR.re.finditer(text):
        between = text[previous.end() if previous else 0 : line.start()]
        if line[1]:
            if head := _KEY_HEAD.re.match(text, line.end()):
                yield line.start(), head.end()
        elif previous and previous[1] and _KEY_BODY.re.search(between):
            yield previous.start(), line.end()
        elif tail := _KEY_TAIL_BACKWARDS.re.match(between[::-1]):
            yield line.start() - tail.end(), line.end()
        previous = line


# Secrets that their name gives away: assignments, JSON, headers, flags, query strings and sentences.


class _Kind(Enum):
    PASSWORD = auto()  # may be any word
    SECRET = auto()  # made by a machine
    HEADER = auto()  # a secret after an optional scheme
    COOKIE = auto()
    VAGUE = auto()  # such as `key`: only a value that looks random counts


_NAME_WORDS = ("key", "token", "pass", "pwd", "secret", "auth", "cookie", "credential", "sig")
_KINDS = {
    _Kind.PASSWORD: _Pattern(r"(?:pass_?(?:word|wd|phrase|code)|[a-z]_pwd|(?:db|user|admin|root|smtp|mail)_?pass)$"),
    _Kind.HEADER: _Pattern(r"authorization$"),
    _Kind.COOKIE: _Pattern(r"cookies?$"),
    _Kind.SECRET: _Pattern(r"""
        (?: secret | (?<!page_)(?<!next_)(?<!max_)(?<![be]os_)(?<!pad_)(?<!unk_)token | credentials?
          | (?:api|access|private|secret|signing|encryption|master|license|auth|app|account|subscription|admin)_?key
        )$"""),
    _Kind.VAGUE: _Pattern(r"""
        (?: (?<!public_)(?<!pub_)(?<!cache_)(?<!primary_)(?<!foreign_)(?<!session_)(?<!idempotency_)(?<![a-z])key
          | (?<![a-z])(?:pass|pwd|auth|sig|signature|api_?keys|passwords|secrets)
          | (?:secret|token|password|api_key)_(?!(?:id|hash|sha|file|path|dir|url|uri|name|arn|type|address)$)[a-z]+
        )$"""),
}
_NAME_BACKWARDS = _Pattern(r"[\w-]*")
_WORD_BREAK = _Pattern(r"(?<=[a-z0-9])(?=[A-Z])|[_-]+")
_QUALIFIER = _Pattern(r"(?:_?\d+|_(?:value|base|b64|prod|production|dev|test|staging|live|old|new|confirmation))+$")
_AFTER_NAME = _Pattern(r"""
    (?P<rest>[\w-]{0,40}+)
    (?: \\{0,7}["']?,?(?:\s|\\n){1,40}+\\{0,7}["']?value\\{0,7}["']?[:=][ ]?            # a name and value pair
      | \\{0,7}",\\{0,7}"value\\{0,7}":
      | (?:\\{0,7}["'`]\]?|\*\*)? (?::[ ]?&?[A-Za-z]{3,9}(?=[ ]=[ ]))?                  # a closing quote, a type
        [ \t]{0,40}+ (?P<sign>:=|=>|\?=|=(?!=)|:(?![:/])|[：＝]|[就]?[是为為][:：]?) (?:\*\*(?=\s))? [ \t]{0,40}+
        (?:[|>]-?\r?\n[ ]{1,40}+)?                                                      # a YAML block
      | (?P<tag>>)(?=[^<>\s]{1,200}</)
      | (?P<loose>\\{0,7}["'],[ ]?(?=\\{0,7}["'])|[ ](?:is|was)(?:[ ]now)?:?[ ]|[ \t]{1,8}+)
        (?P<plain>(?![^\s\d@#$%^&*!]{0,60}+[\d@#$%^&*!]|\\{0,7}["']))?                  # only a word follows
    )""")
_SCHEME = _Pattern(r"(?i:bearer|basic|token|bot|digest|negotiate|api-?key|key|oauth|ssws)[ ]+")
_OPENING_QUOTE = _Pattern(r"""(?:[bfr](?=["']))?(\"\"\"|'''|\\{0,7}["']|[`“‘「『])""")
_CLOSING_QUOTES = {"“": "”", "‘": "’", "「": "」", "『": "』"}
_BARE = _Pattern(r"""(?:[^\s"'`\\<>&,;\u2000-\U0010ffff]|[&,;](?![\w.-]{1,40}=|[\w ]{1,20}=|amp;)(?=[\w!@#$%^*]))*""")
_COOKIES = _Pattern(
    r"""[\w.%-]{1,100}=(?:"[^"\s]{1,200}")?[!#-&(-:<-\[\]-_a-~]*(?:;[ ]?[\w.%-]{1,100}=[!#-&(-:<-\[\]-_a-~]*)*"""
)
_STAND_IN = _Pattern(r"""
    \[redacted\] | \$[{(] | \$[A-Za-z_]+\d?$ | \$[A-Z_][A-Z0-9_]*$ | \$\d$ | \$env: | \{\{
    | [#]?\{[\w.\[\]'"()]*\}(?:$|\W)
    | <.*>$ | %\w+%$ | %(?:\(\w+\))?s$ | \W*$ | [A-Za-z_-]{0,12}(?:\.\.\.|\*{3,}|[xX]{3,})$ | (?i:your|insert)[-_ ]
    | (?:~|\.\.?)/ | (?:/[A-Za-z.]?[a-z0-9_.-]{1,30})+/?$ | (?:https?|op|file)://
    | (?i:true|false|null|none|nil|undefined|yes|no|required|optional|redacted|hidden|unset|empty|missing|include
         |omit|same-origin|str|string|bytes|bool|boolean|int|number|any|text|read|write)$""")
_CODE = _Pattern(r"""
    [!&*(]? [A-Za-z_$][\w$]* (?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)* !? [(\[] (?:[^)\]]*$|.*[)\]](?:\.\w+)*$)   # a call
    | [!&*]? [A-Za-z_$]+ (?:(?:\??\.|::|->)(?:[A-Za-z_$]+\d?|[A-Z0-9_]+))+ !?$                             # a field
    | [\[{(]""")
_IDENTIFIER = _Pattern(r"_+[a-z]+$ | _*[A-Za-z][a-z]*(?:_[a-z]+|[A-Z][a-z]+)+$ | [A-Z]+(?:_[A-Z]+)+$")
_TYPE_ENDINGS = ("Token", "Key", "Str", "String", "Bytes", "Credential", "Credentials")  # `token: AccessToken`
_LINE_END = _Pattern(r"""[ \t]*(?:$|[\r\n#"'`]|\\[rn]|[\u3000-\uffef])""")
_RANDOM = _Pattern(r"""
    (?=.*\d[A-Za-z]+\d|.*[a-z][A-Z]+\d|.*[A-Za-z]\d{4}|.*\w=+$) (?=.*[A-Za-z0-9]{12})
    (?!.*[-_:/][a-z]{4,}[-_:/][a-z]{4,}[-_:/])
    [\w+/=.~%:-]{16,}$""")
_PASSWORD_LIKE = _Pattern(
    r"(?=.*[A-Za-z])(?=.*[\d@#$%^&*]|.*!.)(?!(?:argon|sha|utf|base|pbkdf|oauth)-?\d)\S{6,}$|\d{6,}$"
)
_PROBE = 200  # a value is judged by this many characters, and read to its end only if it is a secret

_LABEL_HINTS = "密钥鑰令杖凭憑授パ"
_LABEL = _Pattern(r"""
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


def _named_values(text: str, lowered: str, word: str) -> Iterator[Span]:
    done = 0
    for at in _positions(lowered, word):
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


def _labelled_values(text: str) -> Iterator[Span]:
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
    return re.compile(rf"(?:(?!{closing})(?:\\{{{depth}}}{closing}|\\{{{2 * depth}}}|.))*+(?P<closed>(?={closing}))?")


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
            _COOKIES.re.match(text, at) if not _STAND_IN.re.match(text[at : at + _PROBE].partition("=")[2]) else None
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
        return bool(_RANDOM.re.match(value)) and not is_hash and not _STAND_IN.re.match(value)
    if setting is _Setting.PROSE:
        return bool(_PASSWORD_LIKE.re.match(value)) and not _STAND_IN.re.match(value)
    if _STAND_IN.re.match(value):
        return False
    if kind is _Kind.PASSWORD:
        if quoted:
            return not (" " in value and "password" in value.lower())  # a form's label, or an error message
        if setting is _Setting.LITERAL:
            return value.lower() not in (
                "flag",
                "flags",
                "option",
                "options",
                "argument",
                "and",
                "for",
                "the",
                "with",
            )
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
