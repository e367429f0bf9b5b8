"""A value given to a secret's name: in an assignment, JSON, a header, a flag, a query string or after a label."""

import re
from enum import Enum, auto
from functools import lru_cache

from canvasd.redact.finding import Pattern, Span
from canvasd.redact.looks import like_a_hash, like_a_password, like_a_token, like_noise, stands_in
from canvasd.redact.names import Kind, Name

_AFTER_NAME = Pattern(r"""
      \\{0,7}["']?,?(?>\s|\\n){1,40}+\\{0,7}["']?value\\{0,7}["']?[:=][ ]?            # a name and value pair
    | \\{0,7}",\\{0,7}"value\\{0,7}":
    | (?:\\{0,7}["'`]\]?|\*\*)? (?::[ ]?&?[A-Za-z]{3,9}(?=[ ]=[ ]))?                  # a closing quote, a type
      [ \t]{0,40}+ (?P<sign>:=|=>|\?=|=(?!=)|(?::-(?=\w)|:(?![:/]))|[：＝]
                          |(?:就|已?[改设設][置定]?)?[是为為成は][ ]?[:：]?)
      (?:\*\*(?=\s))? [ \t\u3000]{0,40}+
      (?:[|>]-?\r?\n[ ]{1,40}+)?                                                      # a YAML block
    | (?P<tag>>)(?=[^<>\s]{1,200}</)
    | (?P<loose> \\{0,7}["'],[ ]?(?=\\{0,7}["']) | \((?=["'])                         # an argument
               | ["'\])]{0,2}[ ](?:\|\||\?\?|or)[ ](?=["']) | [ \t]{1,8}+             # a default, or the next word
               | (?<=[^\x00-\x7f]) )""")
_SCHEME = Pattern(r"(?i:bearer|basic|token|bot|digest|negotiate|api-?key|key|oauth|ssws)[ ]+")
_OPENING_QUOTE = Pattern(r"""(?:[bfrNE$](?=["']))?(\"\"\"|\'\'\'|\\{0,7}["']|[`“‘「『])""")
_CLOSING_QUOTES = {"“": "”", "‘": "’", "「": "」", "『": "』"}
_BARE = Pattern(r"""
    (?: [^\s"'`\\<>&,;\u2000-\U0010ffff]
      | (?! \\+[nrt"] | </ | <br | [&,;](?:[\w.-]{1,40}=|[\w ]{1,20}=|amp;) | ["'][,:>] )  # what ends a value
        ["'`\\<>&,;] (?=["'`\\<>&,;|(]{0,4}[\w!@#$%^*])                                    # a symbol inside one
    )*""")
_COOKIES = Pattern(
    r"""[\w.%-]{1,100}=(?:"[^"\s]{1,200}")?[!#-&(-:<-\[\]-_a-~]*(?:;[ ]?[\w.%-]{1,100}=[!#-&(-:<-\[\]-_a-~]*)*"""
)
_CODE = Pattern(r"""
    [!&*(]? [A-Za-z_$][\w$]* (?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)* (?:!|\?\.)?
    [(\[] (?:[^)\]]*$|.*[)\]'"](?:\.?\w+|;)*$)   # a call
    | [!&*]? [A-Za-z_$]+ (?:(?:\??\.|::|->)(?:[A-Za-z_$]+\d?|[A-Z0-9_]+))+ !?$                             # a field
    | &?[\w:.]+<\D*(?:8|32|64)?\D*$ | (?:Ui|I)nt\d+Array$                                                # a type
    | [\[{] | \((?!\w*\d\w*$)""")
_CALL = Pattern(r""".*(?:[(\[]["']|\(\)|\.env\.) | [\w$]+(?:\.\w+)*[(\[]\D*$ | [\[{(]\D*$""")
_IDENTIFIER = Pattern(r"_+[a-z]+$ | _*[A-Za-z][a-z]*(?:_[a-z]+|[A-Z][a-z]+)+$ | [A-Z]+(?:_[A-Z]+)+$")
_TYPE_ENDINGS = ("Token", "Key", "Str", "String", "Bytes", "Credential", "Credentials")  # `token: AccessToken`
_LINE_END = Pattern(r"""[ \t]*(?:$|[\r\n#"'`]|\\[rn]|[\u3000-\uffef])""")
_WORDS_AFTER_A_FLAG = ("flag", "flags", "option", "options", "argument", "and", "for", "the", "with")
_PROBE = 200  # a value is judged by this many characters, and read to its end only if it is a secret


class _Setting(Enum):
    """What surrounds a value, which says how likely a bare word is to be the secret itself."""

    LITERAL = auto()  # a shell variable, a flag or a query string
    CONFIG = auto()  # YAML or a label: a word that does not end its line may be a variable, or start a sentence
    CODE = auto()  # a word that is spelled like a variable is one
    PROSE = auto()  # nothing says that a value follows at all


def given_value(text: str, name: Name) -> Span | None:
    if not (after := _AFTER_NAME.re.match(text, name.end)):
        return None
    lead, word, loose = text[name.start - 1 : name.start], name.text, after["loose"] is not None
    if lead == "/" and after["sign"] != "=" and word.isalpha():
        return None
    if word.startswith("--") and not word.startswith(("--no-", "--ask-", "--with-")):
        setting = _Setting.CODE if loose and name.kind is not Kind.PASSWORD else _Setting.LITERAL
    elif loose:
        setting = _Setting.PROSE
    elif after["tag"] or not word.isascii() or (after[0] == "=" and (word.isupper() or lead in ("?", "&", ";"))):
        setting = _Setting.LITERAL
    else:
        setting = _Setting.CODE if " = " in after[0] else _Setting.CONFIG
    kind = Kind.SECRET if name.kind is Kind.VAGUE and lead in ("?", "&") else name.kind
    return _value(text, after.end(), word, kind, setting)


@lru_cache(maxsize=32)
def _quoted_body(opening: str) -> re.Pattern[str]:
    """A string whose quote stands behind n backslashes writes each backslash of its own as 2n + 2."""
    closing, depth = re.escape(_CLOSING_QUOTES.get(opening, opening)), opening.count("\\") + 1
    return re.compile(rf"(?>(?!{closing})(?:\\{{{depth}}}{closing}|\\{{{2 * depth}}}|.))*+(?P<closed>(?={closing}))?")


def _value(text: str, at: int, name: str, kind: Kind, setting: _Setting) -> Span | None:
    """Where the value at `at` lies, if it is a secret."""
    body, quoted = _BARE.re, False
    if quote := _OPENING_QUOTE.re.match(text, at):
        at = quote.end()
        probe = _quoted_body(quote[1]).match(text, at, at + _PROBE)
        if probe and (probe["closed"] is not None or probe.end() == at + _PROBE):
            body, quoted = probe.re, True
    if kind is Kind.COOKIE:
        if stands_in(text[at : at + _PROBE].partition("=")[2]):
            return None
        return cookies.span() if (cookies := _COOKIES.re.match(text, at)) else None
    if scheme := _SCHEME.re.match(text, at, at + 20):
        at = scheme.end()
        if kind is Kind.HEADER and setting is not _Setting.PROSE:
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


def _is_secret(value: str, name: str, kind: Kind, setting: _Setting, quoted: bool, ends_line: bool) -> bool:
    if stands_in(value):
        return False
    if like_noise(value) and (kind is not Kind.VAGUE or setting is not _Setting.PROSE):
        return True
    if value[0] in " ),;" and setting is not _Setting.LITERAL:
        return False
    if not quoted and (_CALL if setting is _Setting.LITERAL else _CODE).re.match(value):
        return False
    if kind is Kind.VAGUE or (setting is _Setting.PROSE and kind is not Kind.PASSWORD):
        if name in ("pw", "pwd", "pass", "PWD", "-pw") and (setting is not _Setting.PROSE or name == "-pw"):
            return like_a_password(value)
        return like_a_token(value) and (name.isupper() or not like_a_hash(value))
    if setting is _Setting.PROSE:
        return like_a_password(value)
    if kind is Kind.PASSWORD:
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
