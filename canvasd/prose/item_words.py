"""The vocabulary of unfinished work."""

from canvasd.prose.text import pattern

_THINGS = (
    r"(?: (?:items?|issues?|work|tasks?|questions?|points?|steps?|problems?|threads?|actions?|failures?|gaps?"
    r"|risks?|ends))?"
)
_THINGS_ZH = (
    r"的?(?:事[項项情]?|[項项]目?|[問问][題题]|工作|任[務务]|步[驟骤]|部分|[計计][畫划劃]|行[動动]|建[議议]|[點点])?"
)
# A whole heading or label. The group that matched is the kind of the items under it.
LABEL = pattern(
    r"(?:(?:what(?:'s|’s| is)?|still|my|your|the|one|two|three|current|known|suggested|recommended|immediate"
    r"|possible|optional) ){0,3}(?:"
    r"(?P<blocked>(?:blocked|blockers?|blocking|stuck|waiting|on hold)(?: (?:on|by|for)(?: \w+){0,2})?"
    r"|needs? (?:from you|you|your \w+|a decision)|阻塞|受阻|阻[礙碍]|卡住|卡[點点關关]|被阻[擋挡塞]|等待中?)"
    r"|(?P<next>next(?: up)?|up next|follow[- ]?ups?|action items?|to (?:resume|continue|finish)|pick up here|tomorrow"
    r"|下一步|接下[來来]|[後后][續续]|下次|明天)"
    r"|(?P<open>open|remaining|remains|outstanding|pending|unresolved|unfinished|incomplete|left(?: to do)?"
    r"|leftovers?|to[- ]?dos?|loose"
    r"|not (?:yet )?(?:done|started|finished|verified|tested|fixed)(?: yet)?|in progress|deferred|failing|broken"
    r"|needed|needs doing|(?<=known )issues?"
    r"|待[辦办]|待[處处]理|待完成|待[確确][認认]|待解[決决]|尚?未(?:完成|解[決决]|[處处]理)|[還还][沒没]做完?"
    r"|剩[餘余下]|[遺遗]留|已知|[進进]行中))"
    rf"{_THINGS}{_THINGS_ZH}(?: (?:for|before|to|in|after) [\w ]{{1,30}}| ?(?:/|&|and|[與与和及、]) ?.{{1,24}})?"
    rf"(?: ?[(（][^()（）]{{0,40}}[)）])?"
)
INTRODUCTION = pattern(
    r"\b(?:(?P<next>next steps?|you(?:'ll| will)? (?:still )?need to)|(?P<blocked>blocked)"
    r"|(?P<open>still (?:open|needs?|to do|missing)|(?:things?|items?|tasks?|steps?) (?:remains?|left|are left)"
    r"|what(?:'s| is) left|remaining (?:work|tasks|items)))\b"
    r"|(?P<open_zh>[還还]剩|[還还]需要|尚未完成|[還还][沒没]做)"
)
INLINE = pattern(r"([^:：—–]{1,60}?) ?(?:[:：]|[—–] | - ) ?(.*)")
OTHER_LABEL = pattern(r"(?:done|completed?|finished|verified|status|notes?|summary|changed|已?完成|[備备][註注])[:：]")
NOTHING = pattern(
    r"\W*(?:(?:none|nothing|nil|n/a|no(?: \w+){0,2} (?:items?|issues?|blockers?|work|steps?|questions?|actions?"
    r"|tasks?))\b"
    r"(?:\W*$|[.,;—–(]| [-—–(]| (?:at|for|so|right|from|left|else|open|outstanding|remain\w*|block\w*|pending|known"
    r"|needed|required|further|on|that I|currently)\b)"
    r"|(?:no|0|all done)\W*$|(?:目前|[暫暂][時时]?)?(?:[無无]|[沒没]有了?)(?:$|[。，（(.]|待|阻|其他))|[\s.。—–-]*$"
)
FINISHED = pattern(
    r"^(?:[✅✓✔☑]|(?:done|fixed|resolved|completed)\b|已完成|已解[決决])|(?:[✅✓✔]|[(（:：—–-] ?(?:done|fixed"
    r"|resolved|completed|已完成)[)）.。]?)$"
)
OFFER = pattern(
    r"\b(?:let me know|feel free|would you like|do you want|want me to|shall I|should I|if you(?:'d| would)? "
    r"(?:like|want|prefer)|happy to|just say|say the word)\b"
    r"|需要我|要不要我|要我|如果?[你您]?有?需要|如需|[請请]告[訴诉]我|[隨随][時时]|跟我[說说]"
)
STATUS = pattern(
    r"(?P<blocked>[⛔🚫🛑]|\W*(?:blocked|waiting|on hold)\b|\W*(?:阻塞|受阻|卡住|等待))|(?P<next>\W*(?:next(?: up)?"
    r"|下一步)$)"
    r"|(?P<open>[⏳🚧⬜☐]|\W*(?:(?:open|pending|todo|to do|not (?:yet|started|done|run)|in progress|wip|partial"
    r"|deferred|remaining)(?:$| ?[(,;:—–-])"
    r"|待[辦办處处完確确]|未完成|未[開开]始|[進进]行中|尚未))"
)
STATUS_COLUMN = pattern(r"status|state|progress|result|done|[狀状][態态]|[進进]度|[結结]果")
MARKED = pattern(r"(?P<blocked>[⛔🚫🛑])|(?P<open>[⏳🚧])")
SENTENCE = pattern(
    r"(?P<blocked>(?:\b(?:is|are|am|remains?|still|currently)|['’](?:m|s|re)|^) ?\b(?:blocked (?:on|until|pending)"
    r"|waiting (?:on|for) (?:you|the|a|an|[A-Z]\w+)\b|stuck on)"
    r"|(?:^|\b(?:still|remains?|I['’]m|I am|we['’]re|we are) )blocked\b|\b(?:is|are) blocked(?: because|:|\.?$| by "
    r"(?:missing|the missing|lack))"
    r"|\bcan(?:no|['’])t (?:proceed|continue|finish|go further) (?:until|without)|卡在|[還还仍]在等|被.{1,20}"
    r"(?:卡住|[擋挡]住了)|[無无]法[繼继][續续])"
    r"|(?P<next>^(?:the )?next (?:step|thing|task)s? (?:is|are|will be|would be)\b|^next,? (?:I['’]ll|I will|we"
    r"|you)\b|\b(?:is|comes) next\.?$"
    r"|\byou(?:['’]ll| will) (?:still |also )?(?:need|have) to\b|^(?:下一步|接下[來来])[是要需會会，請请])"
    r"|(?P<open>\bstill (?:needs?|ha(?:ve|s) to|to do|to be (?:done|\w+ed)|(?:open|pending|outstanding|missing"
    r"|unresolved|untested)\b)"
    r"|\bremains? (?:to be (?:done|\w+ed)|open|unresolved|untested|unfinished|outstanding)\b|\b(?:ha(?:ve|s)(?: not"
    r"|n['’]t)|(?:is|are)(?: not|n['’]t)) (?:yet \w+|\w+\b[^.;]{0,60}\byet\b)"
    r"|\bnot yet (?:been )?\w+ed\b|\b(?:only|one) (?:thing|item|step|task) (?:left|remaining|remains)|^what(?:['’]s"
    r"| is) left is|^what remains is|\bdid(?: not|n['’]t) get (?:a?round )?to\b"
    r"|[還还仍尚]需要?|尚未|[還还][沒没](?!有?[問问][題题])|[還还]剩|仍待|尚待|有待)"
)
DENIED = pattern(
    r"^(?:if|when|unless|whenever|nothing|none|no)\b|\b(?:no longer|nothing|not blocked|was|were)\b|^如果|^若|不再"
    r"|[?？]$"
)
