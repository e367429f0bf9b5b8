"""Secrets that their place gives away. The secret is the last group that matched."""

from collections.abc import Iterator

from canvasd.redact.finding import STAND_IN, Pattern, Span

_ARGUMENT = r"""(?: '([^'\n]{1,200})' | \\?"([^"\\\n]{1,200})\\?" | ((?!-)[!#-&(-:=?-\[\]-_a-{}~]+) )"""
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?"
_USERINFO = Pattern(r"""
    :(?://|\\/\\/) (?: [\w.%+@-]{0,100}+ : (?!\d+[/?#,]) ( [!#-&(-.0-\[^-~]{1,300} | [\w+/=%-]{1,300} )
                     | ([\w-]{20,300}) ) @(?=[\w\[$<{-])""")
_WEBHOOK = Pattern(r"""
    hook (?: s\.slack\.com/(?:services|workflows|triggers) | s\.zapier\.com/hooks/catch
           | \.office\.com/webhookb2 | (?<=/webhook)s/\d{15,22} | (?<=/bot/v2/hook) ) / ([\w/@-]{12,})""")
_BEARER = Pattern(r"(?i:bearer)[ ]+((?=[\w.~+/-]{0,40}\d|[\w.~+/]{20})[\w.~+/-]{7,}[\w~+/-]=*)")
_SQL_USER = Pattern(rf"(?i:identified[ ]by)[ ]+(?=['\"]){_ARGUMENT}")
_CURL = Pattern(rf"""
    curl(?=[ ]){_SAME_COMMAND}[ ]
    (?: (?:-[a-zA-Z]{{0,4}}u|-U|--(?:proxy-)?user)[ =]?
        (?: ["'][^\s:"']{{0,100}}:([^"'\n]{{1,200}})["'] | [^\s:]{{0,100}}:{_ARGUMENT} )
      | -b[ ](?=[^\s=]{{1,100}}=){_ARGUMENT} )""")
_SHORT_FLAG = Pattern(rf"""
    (?: m(?:ysql|ariadb){_SAME_COMMAND}[ ]-p | sshpass[ ]-p[ ]?
      | login(?=[ ]){_SAME_COMMAND}[ ]-p[ ] | mongo(?:sh|dump|restore)?(?=[ ][^\n]{{0,200}}-u[ ]){_SAME_COMMAND}[ ]-p[ ]
    ) {_ARGUMENT}""")
_REDIS = Pattern(rf"redis-cli{_SAME_COMMAND}[ ]-a[ ]{_ARGUMENT}")

# Grouped by a character that they need, since one character is far quicker to look for than a word.
PLACES = (
    ("@", [("://", _USERINFO), (":\\/", _USERINFO)]),
    ("/", [("hook", _WEBHOOK)]),
    ("-", [("curl ", _CURL), (" -p", _SHORT_FLAG), ("redis-cli", _REDIS)]),
    (" ", [("bearer ", _BEARER)]),
    ("'", [("identified by", _SQL_USER)]),
)


def placed_values(text: str, place: Pattern) -> Iterator[Span]:
    for match in place.re.finditer(text):
        if not STAND_IN.re.match(match[match.lastindex or 0]):
            yield match.span(match.lastindex or 0)
