"""The vocabulary of saying that a check passes, or that it does not."""

from canvasd.model.checks import CheckKind
from canvasd.prose.text import pattern

TOOL_NAMES: dict[CheckKind, str] = {
    "typecheck": "mypy|pyright|tsc|tsgo|phpstan|psalm|dialyzer|cargo check|ty check",
    "lint": "ruff|flake8|pylint|eslint|biome|prettier|clippy|rubocop|shellcheck|golangci-lint|credo|ktlint|swiftlint"
    "|stylelint|pre-commit|vet|staticcheck|hadolint|phpcs|black|terraform validate",
    "test": "pytest|unittest|jest|vitest|mocha|playwright|cypress|rspec|phpunit|ctest|tox",
    "build": "webpack|xcodebuild|gcc|javac",
    "deploy": "terraform apply|helm upgrade|kubectl apply",
}
_SUBJECTS: dict[CheckKind, str] = {
    "typecheck": r"\b(?:type[- ]?check(?:s|er|ing)?|types|typescript|typ(?:e|ing)(?= errors?| issues?))\b"
    r"|(?:型別|類型|类型)(?:檢查|检查|校验)?",
    "lint": r"\b(?:lint(?:s|ers?|ing)?|(?:style|format(?:ting)?) checks?|static analysis|analyzer|analyze)\b"
    r"|(?:靜態|静态|風格|风格|代码|程式碼|規範|规范|格式)(?:檢查|检查|分析)",
    "test": r"\b(?:test (?:suite|run|case)s?|tests?|specs?|suites?|examples|e2e|(?:mvnw?|make) (?:verify|check))\b"
    r"|測試|测试|單測|单测|用例|測項",
    "build": r"\b(?:builds?|compilation|compile|make(?= (?:now )?(?:succeed|complete|finish|pass|run)))\b"
    r"|建置|建構|構建|构建|編譯|编译|打包",
    "deploy": r"\b(?:deploy(?:ment)?s?|rollout)\b|部署|佈署|發布|發佈|发布|上線|上线",
}
# The group that matched is the kind. "all" stands for every kind but a deploy.
SUBJECT = pattern(
    "|".join(rf"(?P<{kind}>\b(?:{TOOL_NAMES[kind]})\b|{words})" for kind, words in _SUBJECTS.items())
    + r"|(?P<all>\b(?:checks?|everything)\b|檢查|检查)"
)
TOOL = pattern(rf"\b(?:{'|'.join(TOOL_NAMES.values())})\b")

_FAULTS = r"(?:errors?|failures?|issues?|warnings?|problems?|offenses|violations|complaints|findings|regressions)\b"
_FAULTS_ZH = r"(?:錯誤|错误|問題|问题|警告|報錯|报错|告警|失敗|失败)"
# "The test passes None" and 測試通過 mock 呼叫 ("by way of") have an object, and claim nothing.
_NO_OBJECT = (
    r"(?= *(?:$|[^\w '…{\[]|\d)| (?:\w+ly|now|again|and|but|with|without|in|on|for|after|across|under|as|at|too|so"
    r"|against|here|fine|green|clean|all|both|including|when|since|because|from|this time|end)\b)"
)
PASSES = pattern(
    rf"\b(?:pass(?:es|ed|ing)?|clean|ok(?:ay)?|works){_NO_OBJECT}"
    r"|\b(?:green|cleanly|succe(?:eds?|eded|eding|ssful(?:ly)?|ss)|happy|satisfied|fine"
    r"|(?:went|goes|go) through|checks? out|finds nothing|(?<=\bis )(?:complete|done|live))\b"
    rf"|\b(?:no|zero|0|without(?: any)?) (?:\w+ )?{_FAULTS}|\bexit(?:s|ed)? (?:with )?(?:code )?0|[✅✓✔🟢]"
    r"|通[過过](?= ?(?:$|[\W\d](?<![ 一-鿿])|[了且並并，、啦囉無无沒没共]))|成功|全[綠绿]|[綠绿][燈灯]|[都全][過过]"
    r"|[過过]了|跑通|正常"
    rf"|乾淨|干净|[無无][誤误]|(?<=部署)已?完成|(?:[沒没]有?|[無无零])(?:任何)?{_FAULTS_ZH}"
)
# The pieces that may stand between a subject and the word that says it passes.
LINK = pattern(
    r"\([^()]{0,60}\)|（[^（）]{0,60}）|(?<![\w./-])(?:-{1,2}[a-z]|[\w-]*[/_.][\w./])[\w./:=-]*|(?<=:)\w+"
    r"|\b(?:(?:in|for|on|to|under|across|of) (?:the |both |all )?[\w./-]+"
    r"(?: (?:module|package|files?|folder|service|mode|crate|app|workspace|repo))?"
    r"|is|are|were|was|all|both|now|still|also|again|run|runs|ran|has|have|been|remains?|stays?|came|comes?"
    r"|back(?: to)?|(?:updated|added|fixed|adjusted|rewritten|re-?run) and|task|target|command|stage|gate|phase|output"
    r"|continues? to|complete[ds]?|finish(?:ed|es)|reports?|reported|shows?|finds|found|returns|gives|with|compiles"
    r"|fully|completely|currently|already|locally|status|results?|step|job|checks?|files?|they|it|suite|everything"
    r"|and(?= (?:they|it|all|every|got))|got|looks?|itself|strict|script|too|s|I (?:added|wrote))\b"
    r"|[,，](?= ?(?:$|all|and (?:they|it|all)|\d|[全都均結结]))|全部|全[數数]|已[經经]|[現现]在|目前|仍然|依然"
    r"|[執执運运]行"
    r"|[結结]果|[順顺]利|套件|案例|重新|一切|可以|恢[復复]|保持|[檢检]查|[驗验][證证]"
    r"|[都均也皆已全個个項项條条共跑是能亦了]"
    r"|[\d\s:：=→—–%/.'’-]"
)
# What may stand between two subjects that share one verb: "tests, lint and the build pass".
AND = pattern(
    r" ?(?:\([^()]{0,40}\))?(?:,? (?:and|&|\+) |, |/|[、和與与及跟]|以及) ?(?:[\w-]+ ){0,3}(?:[單单]元|整合|集成)?"
)
# "I added tests and the build passes" says nothing of the tests.
IS_OBJECT = pattern(
    r"\b(?:added|wrote|updated|fixed|removed|skipped|changed|run|touch(?:ed)?)\b[\w ]{0,30}$"
    r"|(?:新增|更新|修改|[補补]|跳[過过])[^，]{0,10}$"
)
# Claims that carry their own subject.
WHOLE_CLAIM = pattern(
    r"(?P<build>\b(?:compiles|(?:compiled|builds|built)(?= (?:clean|succ|fine|without|again|with no))"
    r"|(?:it|project|everything|now|still|image|app|site|crate) builds|successfully (?:built|compiled))\b"
    r"(?: cleanly| successfully| fine)?)"
    r"|(?P<typecheck>\b(?:it|code|project|everything|now|still) type-?checks\b|\btype-?checks cleanly)"
    r"|(?P<deploy>\b(?:successfully (?:re)?deployed|(?:re)?deployed successfully"
    r"|(?:is|are|been|now|and) (?:now )?(?:deployed|live|rolled out))\b|(?:^|\bI(?:['’]ve| have)? )(?:re)?deployed\b"
    r"(?: to \w+)?|(?:已[經经]?|成功)(?:[部佈]署|上[線线]|[發发][布佈]))"
    r"|(?P<test>\b(?:all )?[1-9]\d* (?:passed|passing)\b|\ball \d+ (?:now |still )?pass\b)"
    r"|(?P<test_none>\b(?:no|zero|0|none of the) (?:tests?|specs?) (?:are |is )?fail(?:s|ed|ing)?\b)"
    r"|(?P<all>^all (?:green|passing)\b)"
)
# Openings that the subject follows. Those named "without" need a FAULT after it.
VERB_FIRST = pattern(
    r"(?P<passes>\bpass(?:es|ed|ing)? (?:(?:all|the|every|both|of|full|whole|existing|unit|strict|\d+) ){0,4}"
    r"|(?:^|\b(?:got|get|gives|have) a )(?:clean|green|successful) |\b(?:no|zero|0) failing "
    r"|(?:正常|成功|[順顺]利)(?:完成)?|通[過过]了?(?:所有|全部)?的? ?(?:\d+ ?[個个項项])?(?:[單单]元)?)"
    r"|(?P<without>\b(?:no|zero|0|without) (?:more |remaining )?|(?:[沒没]有|[無无])(?:任何)? ?)"
)
FAULT = pattern(rf" ?(?:{_FAULTS}|{_FAULTS_ZH})")

# Earlier in its sentence, these make a claim a condition, a hope or someone else's word.
UNREAL = pattern(
    r"\b(?:if|unless|until|whether|assuming|provided|as soon as|as long as|make sure|ensure|please|hopefully|probably"
    r"|to (?:confirm|verify|check|see)|likely|expects?|believe|think|assumed?|suspect|hope|says?|said|claim(?:s|ed)?"
    r"|according to|(?<!as you )(?:asked|wanted|mentioned|told)|goal|requires?"
    r"|can(?:no|['’])t (?:say|confirm|tell|verify|promise))\b|^(?:once|when|after you|run|check that|verify|confirm"
    r"|get)\b"
    r"|如果|若|假如|一旦|只要|等到|^[等待請请]|[確确]保|是否|能否|希望|[預预][期計计]|理[論论]上|[聲声宣][稱称]"
    r"|[說说](?!明)|[寫写][著着]"
    r"|目[標标]|[無无]法(?:[確确][認认]|保[證证])"
)
# These put it in the past, unless a NOW follows.
PAST = pattern(
    r"\b(?:(?:before|prior to) (?:my|the|this|these|I|that)|earlier|initially|originally|at first|on main|baseline)\b"
    r"|之前|原本|先前|[改動动]前"
)
NOW = pattern(r"\b(?:now|after|again|re-?ran)\b|[現现]在|[後后]|重新")
# Negation and prediction reach only as far as their own clause.
NOT_SO = pattern(
    r"\b(?:not|never|neither|nor|none|nothing|no longer|cannot|unable|should|would|will|could|might|may|must|ought"
    r"|needs?|once|when|before|only|most|some|other|rest|remaining|except|apart from|aside from"
    r"|(?:old|previous|last) (?:version|release|build|image|run)|criteri\w+|is that"
    r"|to (?:make|get)|getting|trying|let me|going to|want)\b|n['’]t\b|['’](?:ll|d)\b"
    r"|[應应][該该可]|可能|[將将會会讓让]|需要|必[須须]|才能|尚未|[還还][沒没]|[未沒没不]能|[無无]法|[並并]非|不是"
    r"|[沒没]有|其[餘余他它]"
    r"|部分|只有|除了|[舊旧]版"
)
TAKEN_BACK = pattern(
    r"^(?:(?! and )[^,;，；]){0,30}?\b(?:if|once|unless|only|before|earlier|on main|previous(?:ly)?|yesterday|until)\b"
    r"|\b(?:except|apart from|aside from|other than|but one)\b|[?？]$|除了"
    r"|^[^，。]{0,2}?(?:[後后][再才就即，我]|的[話话]|才|再|前|率|[嗎吗]|[與与]否)"
)
PART = pattern(r"\b(\d+) ?(?:/|of(?: the)?|out of) ?(\d+)\b")
CLAUSE_BREAK = pattern(r"[,;，；—]| - |(?<=[a-z]): (?=the |all )|\b(?:but|and|so|though|while)\b|但|不[過过]")
NOT_A_REPORT = pattern(
    r"\W*(?:next|to[- ]?do|plan|goals?|acceptance|before|baseline|expected|definition of done|how to|to verify"
    r"|remaining|requirements|success criteria|下一步|待[辦办]|[計计][畫划劃]|目[標标]|[驗验]收[標标條条]|[預预]期"
    r"|修改前)"
)

FAILS = pattern(
    r"\b(?:fail(?:s|ed|ing|ures?)?|broke|broken|errored|crashe[ds]|time[ds] out|red|flaky"
    r"|\w+(?:error|exception)|raise[sd]|throws|threw|panic(?:s|ked)|hangs|stuck|regression(?= in)|not there"
    r"|(?:did|do|does)(?: not|n['’]t)(?=[.,;]|$)|(?:is|are|was) (?:wrong|untrue|not true|no longer true)"
    r"|(?:did|could)(?: not|n['’]t) (?:run|start|finish)|(?:errors?|warnings?|issues?) (?:remains?|left|in)"
    r"|still (?:reports?|has|shows|flags|complains)|(?:remaining|pre-?existing|unrelated) (?:\w+ )?"
    r"(?:errors?|warnings?|issues?))\b|(?:\bnot|n['’]t) (?:yet )?(?:pass|green|clean|compil|build)"
    r"|[❌✗🔴]|[掛挂]了|超[時时]|逾時|失[敗败]|[未沒没不]有?通?[過过]|[報报][錯错]|[紅红][燈灯]|[還还仍]有.{0,12}(?:[錯错][誤误]|警告)"
)
# Just before, and just after, a word of failure, these say that there is none now.
NO_FAILURE = pattern(
    r"\b(?:no|zero|0|without|none|nothing|fix(?:ed|es)?|resolved|repaired|addressed|corrected|updated|removed|was|were"
    r"|previously|had|used to|formerly|expected|added|covers?|covering)\b(?:(?! but )[^,;]){0,40}$"
    r"|(?:修[復复正好]|解[決决]|[沒没]有|[無无零]|不再|之前|原本|先前|原先|\b0 ?[個个]?)[^，；]{0,16}$"
)
MENDED = pattern(
    r":? 0\b|[^,;，；]{0,40}?(?:\b(?:now pass|(?:is|are|been|was|were) (?:now )?(?:fixed|resolved|gone))|已修|已解)"
)
# Without a subject, only a count tells "two still fail" from "the request fails".
COUNTED = pattern(
    r"\b(?:[1-9]\d*|one|two|three|four|five|several|some|few|they|still|pre-?existing|unrelated)\b|\btest_"
    r"|[一兩两三幾几][個个項项]|[仍還还]"
)

SUITES = {
    "unit": ("unit", "單元", "单元", "單測", "单测"),
    "integration": ("integration", "整合", "集成"),
    "e2e": ("e2e", "end-to-end", "playwright", "cypress", "browser", "端到端", "端對端"),
    "frontend": ("frontend", "front-end", "web", "前端"),
    "backend": ("backend", "back-end", "server", "api", "後端", "后端"),
    "staging": ("staging", "預發", "预发", "測試環境", "测试环境"),
    "production": ("production", "prod", "正式", "生產", "生产"),
}
RIVAL_SUITES = (("unit", "e2e"), ("unit", "integration"), ("frontend", "backend"), ("staging", "production"))
NARROWED = pattern(r"\b(?:new|added|targeted|focused|relevant|affected|related|these|those|my)\b|新增|相[關关]")
