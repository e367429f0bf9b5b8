"""What a user's prompt asks for, and what it forbids."""

import re

from canvasd.prose.text import QUOTED, lines_of, pattern, sentences_of

MAX_CONSTRAINTS = 20
MAX_CONSTRAINT = 300
_LONGEST_SMALL_TALK = 120
_CLAUSE_MARKS = (", ", "; ", " but ", "— ", " - ", "，", "；")

_SMALL_TALK = pattern(
    r"\b(?:hi+|hello+|hey+|yo|hiya|howdy|good|morning|afternoon|evening|night|there|thanks?|thx|ty|tysm|cheers|you"
    r"|u|very|much|so|a|lot|many"
    r"|ok(?:ay)?|k+|yes|yeah|yep|yup|y|no|nope|nah|n|sure|fine|cool|great|nice|perfect|awesome|excellent|amazing"
    r"|brilliant|lovely|wow|lol|haha+|hm+|ah|oh"
    r"|continue|proceed|resume|go|going|ahead|on|carry|keep|next|again|retry|try|do|it|that|this|please|pls|plz"
    r"|sounds|looks|lgtm|to|me|got|makes|sense|i|see"
    r"|right|alright|all|done|well|work|works|worked|job|bye|goodbye|later|tomorrow|how|are|is|s|what|up|still|wait"
    r"|stop|hold|for|now|then|and|the|help|your"
    r"|agreed?|approved?|correct|exactly|understood|noted|appreciated?|mate|man|buddy|today|ping|let|never|mind"
    r"|nevermind|sorry|doing|ready|back|m|one|sec"
    r"|nothing|yet|just|getting|grabbing|having|coffee|tea|lunch|break|brb|weekend|weather|was|have|day|saying"
    r"|checking|in|here|not|bad|happy|hope|everything|things|been|too|am|we|re|friend)\b"
    r"|[你您]好|哈[囉啰喽]|[早午晚]安|早上好|下午好|晚上好|[謝谢]+|感[謝谢恩]|多[謝谢]|辛苦|麻[煩烦]|[繼继][續续]"
    r"|可以|[沒没][問问][題题]|收到|了解|瞭解|明白|知道|不[錯错]|完美"
    r"|再[見见]|拜拜|明天[見见]|就[這这][樣样]|再[試试]一?次?|重[試试]|等一下|[開开]始|非常|不用"
    r"|[沒没](?:事|什[麼么])|咖啡|[喝吃][個个杯飯饭]?|休息一?下?|[週周]末|愉快|最近|怎[麼么][樣样]"
    r"|[嗨早好的嗯哦喔噢啊呀啦吧呢嗎吗了是對对行請请你您很太棒讚赞哈在喂那先]"
)
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:@\w+)?(?=\s|$)")
_SETTINGS = frozenset({"/model", "/compact", "/clear", "/new", "/reset", "/config", "/resume", "/think", "/effort"})
_WORD = re.compile(r"[^\W\d_]{2,}")


def is_substantive(prompt: str) -> bool:
    """Whether a prompt could be a task's goal: something is left once the small talk is taken out."""
    text = prompt[:2000].strip()
    if command := _SLASH_COMMAND.match(text):
        if command[0] in _SETTINGS:
            return False
        text = text[command.end() :]
    if len(text) <= _LONGEST_SMALL_TALK:
        text = _SMALL_TALK.sub(" ", text)
    return bool(_WORD.search(text))


_NO_ORDER = (
    r"(?! (?:by|seen|been|had|got|heard|forget|know|think|understand|see|get|care|mind|worry|remember|like"
    r"|want to know|have|seem|work|bother|hesitate|you|we|I|they)\b)"
)
_OPENING = (
    r"(?:^|(?<=[,;:(—–-] )|(?<=\()|(?<=\bbut )|(?<=\band )|(?<=\bjust )|(?<=\bplease )|(?<=\bpls )|(?<=\balso )"
    r"|(?<=\bso ))"
)
_RULE = pattern(
    rf"{_OPENING}(?:(?:do not|don['’]?t|never){_NO_ORDER} (?!\w+(?:[^e]ed|[^su]s)\b)\w|avoid \w"
    r"|under no circumstances|stay (?:out of|away from|within|on)|stick (?:to|with)"
    r"|always (?!\w+(?:[^e]ed|[^su]s)\b)\w|only (?:use|touch|change|edit|modify|work|read|run|commit|push|deploy)\b"
    r"|use only\b|hands off\b"
    r"|keep\b[^,;]{1,60}\b(?:unchanged|intact|as[- ]is|as it is|the same|compatible|compatibility|stable|under"
    r"|below|untouched|green|working)\b"
    r"|leave\b[^,;]{1,60}\b(?:alone|untouched|unchanged|as[- ]is|as it is)\b|preserve \w|ask (?:me )?(?:before"
    r"|first)\b|read[- ]only\b"
    r"|no (?:new|extra|more|breaking|external|third-party|force|schema|api|additional)[- ](?!errors|output|logs)\w"
    r"|make sure (?:not to|to never|you (?:do not|don['’]t|never)))"
    r"|\b(?:must(?: not|n['’]t| never| stay| remain| keep| always| only)|(?:you|we) (?:must|may not|should(?: not"
    r"|n['’]t| never)|are not allowed)"
    r"|ha(?:s|ve) to (?:stay|remain)|(?:is|are) off[- ]limits|I (?:do not|don['’]t) want (?:you to|any))\b"
    r"|(?<!要)不要(?![緊紧了])|(?<![特分區区類类識识個个性級级差告型])[別别](?:再|去)?[動动改碰用刪删加把提推直]"
    r"|[請请切]勿|禁止|[嚴严]禁|不准|不[許许]|不可以?(?![能用見见])|不得(?![不了已])"
    r"|不能(?:[動动改碰刪删]|修改|影[響响]|破[壞坏]|超[過过]|引入)|必[須须]|[務务]必|一律|只(?:能|准|可以|[許许])"
    r"(?:用|使用|改|修改|[動动讀读])|只改|保持.{1,20}(?:不[變变]|相容|兼容)|不.{1,24}的前提下"
)
_WITHOUT = pattern(
    r"\bwithout (?:ever )?(?:changing|touching|breaking|modifying|altering|adding|removing|using|editing"
    r"|introducing|deleting|losing"
    r"|affecting|rewriting|restarting|pushing|committing|dropping|(?:any )?(?:downtime|new dep\w+))\b[^,;]*"
)
_COMPLAINT = pattern(
    r"^(?:it|this|that|I|they|why|how|what)\b(?! (?:must|has to|need|want|would like|'d like|do not want"
    r"|don['’]t want))"
    r"|\b(?:fails?|crash(?:es|ed)|happens|happened|broke)\b"
)
_PASTED = pattern(
    r"^(?:\[|\d{2,4}[-:/]\d\d|(?:\w*error|\w*warning|warn|info|debug|fatal|hint|npm)\b[: ]|at \S+ \(|File \""
    r"|[$#/<{}+@]|E  )"
    r"|[{};]$|=>|\w\(.{0,80}\)[:;]|:\d+:\d+"
)


def constraints(prompt: str) -> list[str]:
    """The sentences and clauses in which the user sets a rule, in their own words."""
    found: dict[str, None] = {}
    for line in lines_of(prompt):
        if (line.indent >= 4 and not line.bullet) or _PASTED.search(line.text):
            continue
        for sentence in sentences_of(line.text):
            if rule := _rule_in(sentence):
                found[rule[:MAX_CONSTRAINT].rstrip(".。!！;；,， ")] = None
                if len(found) == MAX_CONSTRAINTS:
                    return list(found)
    return list(found)


def _rule_in(sentence: str) -> str | None:
    own_words = QUOTED.sub(lambda quote: "…" * len(quote[0]), sentence)
    rule = _RULE.search(own_words)
    if rule and not (sentence.endswith(("?", "？")) and rule.start() == 0):
        if rule.start() and own_words[: rule.start()].endswith("and ") and _COMPLAINT.match(own_words):
            return None  # "I click it and never get a reply"
        return sentence[_clause_start(own_words, rule.start()) :]
    clause = _WITHOUT.search(own_words)
    if clause and not _COMPLAINT.search(own_words, max(0, clause.start() - 20), clause.start()):
        if _COMPLAINT.match(own_words):
            return None
        return sentence[clause.start() : clause.end()].rstrip("?")
    return None


def _clause_start(sentence: str, at: int) -> int:
    """Where the rule's clause begins. A condition before it belongs to it: "if it fails, don't retry"."""
    if sentence.lower().startswith(("if ", "when", "unless ", "until ", "for ", "in ", "on ", "如果", "若")):
        return 0
    if sentence.endswith(" and ", 0, at) and not _RULE.search(sentence, 0, at):
        return at
    start = max(sentence.rfind(mark, 0, at) + len(mark) if mark in sentence[:at] else 0 for mark in _CLAUSE_MARKS)
    return start + (sentence[start : start + 1] == "但")
