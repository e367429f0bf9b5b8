"""Secrets that their place gives away: in a command, a statement, a call or an address."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from canvasd.redact.finding import Pattern, Span, positions
from canvasd.redact.looks import like_a_password, like_a_token, like_noise, stands_in

_QUOTED = r"""(?: \$?'((?:[^'\n]|''){1,400})' | \\?"([^"\\\n]{1,400})\\?" )"""
_BARE = r"""(?:[^\s"'`\\\u2000-\U0010ffff]|\\[^\snrt"]|(?<=\w)["'`](?=\w))"""
_ARGUMENT = rf"""(?: {_QUOTED} | ((?![-<>|&;]){_BARE}+(?<![;,.)])) )"""
_WORD = r"""(?:'[^'\n]{0,200}'|"[^"\n]{0,200}"|[^\s'"-]\S{0,200}+)[ ]+"""
_OPTIONS = r"(?:[ ]+-\S{1,40}+){0,8}[ ]+"
_USER_AND = rf"""(?: ["'][^\s:%,"']{{0,100}}[:%,]([^"'\n]{{1,200}})["'] | [^\s:%,]{{0,100}}[:%,]{_ARGUMENT} )"""
_ASKS_FOR_A_SECRET = r"""
    (?: \bsudo[ ](?:-\w{1,20}[ ](?:\S{1,40}[ ])?){0,4}(?:-[a-zA-Z]{0,4}S|--stdin)
      | \bsecrets?[ ](?:set|put|create|versions|add)\b
      | \b(?:\w{0,8}passwd|su|kinit|cryptsetup|login|signin|ssh-add|sshpass|unlock|env[ ]add)(?![\w./-])
      | (?:pass|token|key|secret)[\w-]{0,12}[ -](?:stdin|fd) | --with-token )"""
_PIPED = rf"(?=[\s\\]{{0,40}}\|(?![| ]*(?:grep|rg|tee|sed|awk)\b)\s?[^\n;&]{{0,200}}?{_ASKS_FOR_A_SECRET})"
_ECHOED = r"""(?:[ ]+-[neE]{1,2}){0,2} [ ]+ (?:["']?%s(?:\\n)?["']?[ ]+)?"""


class _Place(NamedTuple):
    """The secret is the last group of `pattern` that matched."""

    words: str
    pattern: Pattern
    adjacent: bool  # the pattern starts right after one of the words; else it is searched in the rest of the command
    is_secret: Callable[[str], bool]


def _place(words: str, pattern: str, only: Callable[[str], bool] = bool) -> _Place:
    return _Place(words, Pattern(pattern.removeprefix("^")), pattern.startswith("^"), only)


def _flag(words: str, flags: str, only: Callable[[str], bool] = bool) -> _Place:
    return _place(words, rf"[ ](?:{flags})(?:[ ]+|=|(?<=[ ]-.)){_ARGUMENT}", only=only)


def _like_either(value: str) -> bool:
    return like_a_password(value) or like_a_token(value)


_PLACES = (
    # A flag
    _place("mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb 7z 7za 7zz rar unrar",
           rf"[ ]-h?p{_ARGUMENT}"),
    _place("sshpass", rf"^[ ]+-p[ ]*{_ARGUMENT}"),
    _place("docker podman helm", rf"^[ ](?:registry[ ])?login[^\n|;&]{{0,300}}?[ ]-p[ ]+{_ARGUMENT}"),
    _flag("login mysql mysqldump mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh useradd usermod "
          "rabbitmqadmin cypher oc az nxc crackmapexec winrm", "-p", like_a_password),
    _flag("sqlcmd osql isql bcp tsql zip unzip ipmitool mosquitto", "-P(?!ass)"),
    _flag("redis valkey keydb", "-a(?=[ ])"),
    _flag("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", "-w"),
    _flag("security", "-w|-p", like_a_password),
    _flag("keygen", "-N|-P"),
    _flag("snmpwalk snmpget snmpset", "-c|-A|-X"),
    _place("openssl", rf"(?:[ ]-[kK][ ]|\bpass:){_ARGUMENT}"),
    _flag("secret secrets parameter", "--body|-b(?=[ ])|--value"),
    _place("kubectl", rf"""--from-literal[ =]["']?[\w.-]{{1,100}}={_ARGUMENT}""", only=_like_either),
    _place("curl", r"""[ ](?:-[a-zA-Z]{0,4}u|--user)[ =]?["']?([^\s:"']{8,200}):["']?(?![^\s`])"""),
    _place("curl smbclient rpcclient lftp etcdctl",
           rf"[ ](?:-[a-zA-Z]{{0,4}}u|-U|--(?:proxy-)?user)[ =]?{_USER_AND}"),
    _place("http https xh ab", rf"^(?=[ ]).{{0,200}}?[ ](?:-[aA]|--auth)[ =]{_USER_AND}"),
    _place("curl", rf"[ ](?:-b|--cookie)[ ](?=[^\s=]{{1,100}}=){_ARGUMENT}"),
    _place("u user username", rf"^[ =]{_WORD}(?:{_WORD})?-[pP][ ]+(?![\d.:]+\b(?:/tcp)?(?!\S)){_ARGUMENT}",
           only=like_a_password),
    # An argument
    _place("htpasswd", rf"^[ ]+-\w{{0,4}}b\w{{0,4}}[ ]+(?:{_WORD}){{1,4}}{_ARGUMENT}"),
    _place("rabbitmqctl", rf"[ ](?:add_user|change_password|authenticate_user)[ ]+{_WORD}{_ARGUMENT}"),
    _place("vault bao", rf"^[ ]+login(?:[ ]+-\S{{1,200}}+){{0,8}}[ ]+(?![\w-]{{1,40}}=){_ARGUMENT}", only=_like_either),
    _place("wpa", rf"^_passphrase[ ]+{_WORD}{_ARGUMENT}"),
    _place("net", rf"^[ ]use?r?[ ]+(?:{_WORD}){{1,3}}(?!/){_ARGUMENT}", only=like_a_password),
    _place("mc", rf"^[ ]alias[ ]set[ ]+(?:{_WORD}){{3}}{_ARGUMENT}"),
    _place("securestring", rf"^{_OPTIONS}{_QUOTED}"),
    _place("requirepass masterauth rootpw bindpw", rf"^[ \t]+{_ARGUMENT}(?=[ \r]*(?:\n|$))"),
    _place("auth", rf"^[ ](?:\w{{1,40}}[ ])?{_ARGUMENT}(?=\r?\n|$)", only=like_noise),
    _place("sqlplus expdp impdp rman sqlldr thin connect conn",
           rf"^(?::|{_OPTIONS})\w{{1,60}}/(?:{_QUOTED}|([^\s@]{{1,200}}))(?=@|\s|$)", only=_like_either),
    _place("sqlplus thin", rf"^(?::|{_OPTIONS})\w{{1,60}}/([^\s@]{{1,200}})@"),
    _place("login logins account admin root",
           r"^[\w ]{0,24}[:：]?[ `]{0,2}(?:[\w.@-]{1,60}`?)?[ ]?[/:][ `]{0,2}([^\s`\"']{6,200}(?<![.,)]))",
           only=like_noise),
    # Standard input
    _place("echo printf yes",
           rf"""^{_ECHOED}["']?[\w.-]{{1,60}}:([^\n]{{1,200}}?)(?:\\n)?["']?(?=[ ]*\|[ a-z]*chpasswd)"""),
    _place("echo printf yes",
           rf"""^{_ECHOED}(?!["']?[\w.-]{{1,60}}:\[redacted)
                (?:"([^"\n]{{1,400}})"|{_QUOTED}|([^\s|]{{1,400}})){_PIPED}"""),
    _place("echo printf", rf"""^{_ECHOED}["']?[\w.@-]{{1,60}}:([^\s"']{{1,200}})["']?[ ]*\|[ ]*base64"""),
    _place("sudo", rf"^[ ]-\w{{0,4}}S.{{0,200}}?<<<[ ]*{_ARGUMENT}"),
    _place("passwd chpasswd su kinit cryptsetup login secret passphrase", rf"<<<[ ]*{_ARGUMENT}"),
    _place("chpasswd", r"""^[ ]*<<-?[ ]?["']?\w+["']?\n[\w.-]+:(\S+)"""),
    _place("cat", rf"""^[ ]*<<-?[ ]?["']?\w+["']?{_PIPED}[^\n]*\n(\S+)\n"""),
    # SQL
    _place("identified",
           rf"""^(?i:\s+(?:(?:with|via)\s+\S{{1,60}}\s+)?(?:by|as|using)\s+
                     (?:password\s*\(?|values\s+)?)
                (?:{_QUOTED}|(?<=BY[ ])(?!PASSWORD|RANDOM|\\)([^\s;'"]{{1,200}})
                 |(?<=by[ ])([^\s;'"]{{1,200}})(?=;))"""),
    _place("alter create set",
           rf"""(?i:\bpassword(?:\s+for\s+\S{{1,100}}\s*=\s*|\s+|\s*=\s*password\()[NE]?){_QUOTED}"""),
    _place("crypt", rf"^\({_QUOTED},[ ]?gen_salt"),
    # Code
    _place("auth basicauth httpbasicauth httpdigestauth setbasicauth login authenticate networkcredential "
           "usernamepasswordcredentials credentials",
           rf"""^["']?[ ]?[=:]?[ ]?[(\[]\s*(?:["'][^"'\n]{{0,100}}["']|[\w.]{{1,60}}),\s*{_QUOTED}\s*[)\]]"""),
    _place("getconnection connect mysqli pdo", rf"""^\([^()]{{1,200}}?,[ ]?["'][\w.-]{{1,60}}["'],[ ]?{_QUOTED}""",
           only=like_a_password),
    # Headers, webhooks and files
    _place("bearer", r"^[ ]+((?=[\w.~+/-]{0,40}\d|[\w.~+/]{20})[\w.~+/-]{7,}[\w~+/-]=*)"),
    _place("hooks", r"^\.(?:slack\.com/(?:services|workflows|triggers)|zapier\.com/hooks/catch)/([\w/@-]{12,})"),
    _place("webhookb2", r"^/([\w/@-]{12,})"),
    _place("webhooks", r"^/\d{15,22}/([\w-]{12,})"),
    _place("hook", r"^/([\w-]{12,})", only=like_a_token),
    _place("5432", r"^:[\w*-]{1,63}:[\w*-]{1,63}:([^\s\"']{1,200})"),  # .pgpass
)  # fmt: skip
_BY_WORD: dict[bytes, list[_Place]] = {}
for _row in _PLACES:
    for _word in _row.words.encode().split():
        _BY_WORD.setdefault(_word, []).append(_row)
_WORDS = frozenset(_BY_WORD)
_SPACED = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_REST_OF_COMMAND = Pattern(r"(?>\\\r?\n|(?![ ][|&]|;[ ]|\\n)[^\n])*+")

_NOT_SPACE = Pattern(r"\S*")
_IN_A_URL = Pattern(r"""
    :(?://|\\/\\/) (?: [\w.%+@-]{0,100}+ : (?!\d+[/?#,]) ( [!#-&(-.0-\[^-~]{1,300} | [!#-&(-?A-\[^-~]{1,300} )
                     | ([\w-]{20,300}) ) @(?=[\w\[$<{-])""")
_TOKEN_AS_USER = Pattern(r":(?://|\\/\\/) (?P<token>[^\s:/@]{1,300}) : (?P<password>[^\s/@]{0,300}) @")
_IN_A_DSN = Pattern(r"""
    (?<![\w.-]) [\w.-]{1,64}+ : (?!//|\d+:)
    (?: ([^\s"']{1,200}) @(?:tcp\d?\(|unix\(|\(|/\w) | (?P<unsure>[^\s"'/]{6,200}) @[\w.-]+[:/] )""")


def placed_values(text: str, lowered: bytes) -> Iterator[Span]:
    """A place is found by its own words, so there is no filter that could disagree with it."""
    spaced = b" %b " % lowered.replace(b"\\n", b"  ").translate(_SPACED)
    for word in _WORDS.intersection(spaced.split()):
        ends = [at + len(word) for at in positions(spaced, b" %b " % word)]
        for place in _BY_WORD[word]:
            for match in _matches(text, ends, place):
                value = match[match.lastindex or 0][:400]
                if not stands_in(value) and place.is_secret(value):
                    yield match.span(match.lastindex or 0)


def _matches(text: str, starts: list[int], place: _Place) -> Iterator[re.Match[str]]:
    done = 0
    for at in starts:
        if at < done:
            continue
        if not place.adjacent and (command := _REST_OF_COMMAND.re.match(text, at)):
            done = command.end()
            yield from place.pattern.re.finditer(text, at, done)
        elif match := place.pattern.re.match(text, at):
            done = match.end()
            yield match


def in_addresses(text: str) -> Iterator[Span]:
    """What stands before the @ of a URL or a DSN."""
    done = 0
    for at in positions(text, "@"):
        if at < done:
            continue
        start = max(text.rfind(" ", done, at), text.rfind("\n", done, at), done - 1) + 1
        done = word.end() if (word := _NOT_SPACE.re.match(text, at)) else at
        for match in _TOKEN_AS_USER.re.finditer(text, start, done):
            if like_a_token(match["token"]) or (match["password"] == "x-oauth-basic" and not stands_in(match["token"])):
                yield match.span("token")
        for pattern in (_IN_A_URL, _IN_A_DSN):
            for match in pattern.re.finditer(text, start, done):
                value = match[match.lastindex or 0]
                if not stands_in(value) and (match.lastgroup != "unsure" or like_a_password(value)):
                    yield match.span(match.lastindex or 0)
