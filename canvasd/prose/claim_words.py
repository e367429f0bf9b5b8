"""The vocabulary of saying that a check passes, or that it does not."""

from canvasd.model.checks import CheckKind
from canvasd.prose.text import Lazy

TOOL_NAMES: dict[CheckKind, str] = {
    "test": "pytest|unittest|jest|vitest|mocha|playwright|cypress|rspec|phpunit|ctest|tox|junit",
    "lint": "ruff|flake8|pylint|eslint|biome|prettier|clippy|rubocop|shellcheck|golangci-lint|credo|ktlint|swiftlint"
    "|stylelint|pre-commit|vet|staticcheck|hadolint|phpcs",
    "typecheck": "mypy|pyright|tsc|tsgo|phpstan|psalm|dialyzer|sorbet|cargo check|ty check",
    "build": "webpack|xcodebuild",
    "deploy": "terraform apply|helm upgrade|kubectl apply",
}
_SUBJECTS: dict[CheckKind, str] = {
    "typecheck": r"\b(?:type[- ]?check(?:s|er|ing)?|types|typescript)\b|(?:型別|類型|类型)(?:檢查|检查|校验)?",
    "lint": r"\b(?:lint(?:s|ers?|ing)?|style checks?|static analysis|analyzer|analyze)\b"
    r"|(?:靜態|静态|風格|风格|代码|程式碼|規範|规范|格式)(?:檢查|检查|分析)",
    "test": r"\b(?:test (?:suite|run|case)s?|tests?|specs?|suites?|examples|e2e|(?:mvn|mvnw|make) (?:verify|check))\b"
    r"|測試|测试|單測|单测|用例|測項",
    "build": r"\b(?:builds?|compilation|compile|make(?= (?:succeed|complete|finish|pass|run)))\b|建置|構建|构建|編譯|编译|打包",
    "deploy": r"\b(?:deploy(?:ment)?s?|rollout)\b|部署|佈署|發布|發佈|发布|上線|上线",
}
# The group that matched is the kind. "all" stands for every kind but a deploy.
SUBJECT = Lazy(
    "|".join(rf"(?P<{kind}>\b(?:{TOOL_NAMES[kind]})\b|{words})" for kind, words in _SUBJECTS.items())
    + r"|(?P<all>\b(?:checks?|everything|ci)\b|檢查|检查)"
)
TOOL = Lazy(rf"\b(?:{'|'.join(TOOL_NAMES.values())})\b")

_NOTHING_WRONG = r"(?:no|zero|0|without(?: any)?) (?:\w+ )?(?:errors?|failures?|issues?|warnings?|problems?|offenses|violations|complaints|findings)\b"
PASSES = Lazy(
    r"\b(?:pass(?:es|ed|ing)?|green|clean(?:ly)?|succe(?:eds?|eded|eding|ssful(?:ly)?|ss)|ok(?:ay)?|happy|fine"
    r"|(?:went|goes|go) through|works|checks? out|finds nothing|(?<=\bis )(?:complete|done|live))\b"
    rf"|\b{_NOTHING_WRONG}|\bexit(?:s|ed)? (?:with )?(?:code )?0|[✅✓✔🟢]"
    r"|通過|通过|成功|全綠|全绿|綠燈|绿灯|[都全]過|[都全]过|過了|过了|跑通|正常|乾淨|干净|無誤|无误|(?<=部署)已?完成"
    r"|(?:沒有|没有|沒|没|無|无|零)(?:任何)?(?:錯誤|错误|問題|问题|警告|報錯|报错|告警)"
)
# What may stand between a subject and the word that says it passes.
LINK = Lazy(
    r"(?:[\s:：=→—–%/.-]|\d+(?!\d)|\([^()]{0,60}\)|（[^（）]{0,60}）|(?<![\w./-])(?:-{1,2}[a-z]|[\w.-]*[/_.]\w|\./)[\w./:=-]*(?![\w./:=-])"
    r"|(?<=:)\w+\b|\b(?:is|are|were|was|all|both|now|still|also|again|run|runs|ran|has|have|been|remains?|stays?|back|came|comes?"
    r"|continues?|to(?= pass| green)|completed?|completes|finish(?:ed|es)|reports?|reported|shows?|finds|found|returns|with"
    r"|fully|completely|currently|already|status|results?|step|job|checks?|files?|they|it|and(?= (?:they|it|all|every))"
    r"|everything|of them|looks?|itself|strict|script|too|s|I (?:added|wrote)"
    r"|(?:in|for|on|to|under|across|of) (?:the |both |all )?[\w./-]+(?: (?:module|package|files?|folder|service|mode|crate|app))?)\b"
    r"|[,，](?= ?(?:all|and (?:they|it|all)|\d|全|都|均|結果|结果))|['’]|全部|全數|全数|已經|已经|現在|现在|目前|仍然|依然|執行|执行|運行|运行|結果|结果|順利|顺利"
    r"|套件|案例|重新|一切|可以|[都均也皆已全個个項项條条共跑是能亦了])*"
)
# What may stand between two subjects that share one verb: "tests, lint and the build pass".
AND = Lazy(r" ?(?:\([^()]{0,40}\))?(?:,? (?:and|&|\+) |, |/|[、和與与及跟]|以及) ?(?:[\w-]+ ){0,3}(?:單元|单元)?")
# Claims that carry their own subject, and those that name it after the verb.
WHOLE_CLAIM = Lazy(
    r"(?P<build>\b(?:compiles|compiled(?= (?:clean|succ|fine|without))|(?:builds|built)(?= (?:clean|succ|fine|without|again|now|with no|and))"
    r"|(?:it|project|everything|now|still|image|app) builds|successfully (?:built|compiled))\b(?: cleanly| successfully| fine)?)"
    r"|(?P<typecheck>\b(?:it|code|project|everything|now|still) type-?checks\b|\btype-?checks cleanly)"
    r"|(?P<deploy>\b(?:successfully (?:re)?deployed|(?:re)?deployed (?:successfully|to \w+|and)|(?:is|are|been|now) (?:now )?(?:deployed|live)"
    r"|rolled out (?:successfully|to \w+))\b|^(?:I(?:'ve| have)? )?deployed\b|(?:已經?|已经|成功)(?:部署|佈署|上線|上线|發布|发布))"
    r"|(?P<test>\b(?:all )?[1-9]\d* (?:passed|passing)\b|\ball \d+ (?:now |still )?pass\b)"
    r"|(?P<all>^all (?:green|passing)\b)"
)
VERB_FIRST = Lazy(
    r"\bpass(?:es|ed|ing)? (?:(?:all|the|every|both|of|full|existing|unit|strict|\d+) ){0,4}(?P<passes>)"
    r"|\b(?:no|zero|0|without) (?:more |remaining |failing |new )?(?P<without>)|\b(?:clean|green|successful) (?P<adjective>)"
    r"|通[過过]了?(?:所有|全部)?的? ?(?:\d+ ?[個个項项])?(?:單元|单元)?(?P<passes_zh>)|(?:沒有|没有|無|无)(?:任何)? ?(?P<without_zh>)"
)
FAULT = Lazy(
    r" ?(?:errors?|failures?|issues?|warnings?|problems?|offenses|violations|錯誤|错误|警告|問題|问题|失敗|失败|報錯|报错)"
)

# Before a claim in its sentence, these make it a condition, a plan, a hope or someone else's word.
UNREAL = Lazy(
    r"\b(?:if|unless|until|whether|assuming|provided|as soon as|as long as|make sure|ensure|to (?:confirm|verify|check|see|get)"
    r"|please|hopefully|probably|likely|expect\w*|believe|think|assume\w*|suspect|hope|says?|claims?|claimed|according to"
    r"|said|asked|wanted|mentioned|goal|requires?|can(?:no|'|’)t (?:say|confirm|tell|verify|claim|promise)"
    r"|(?:before|prior to) (?:my|the|this|these|I|that)|earlier|initially|originally|at first|on main|baseline)\b|^(?:once|when|after you|run|check|verify|confirm|get)\b"
    r"|如果|若|假如|一旦|只要|等到|^等|^待|^請|^请|確保|确保|是否|能否|希望|預期|预期|預計|预计|理論上|理论上|聲稱|声称|宣稱|[說说]|寫著|写着|目標|目标|之前|原本|先前|[無无]法(?:確認|确认|保證|保证)"
)
# The same, and negation, but only within the claim's own clause.
NOT_SO = Lazy(
    r"\b(?:not|never|neither|nor|none|no longer|cannot|unable|should|would|will|could|might|may|must|ought|needs?|once|when|before|only"
    r"|most|some|other|rest|remaining|except|apart from|aside from|to make|getting|trying|let me|going to|want)\b|n['’]t\b|['’](?:ll|d)\b"
    r"|應該|应该|應可|可能|[將将會会]|需要|必須|必须|才能|尚未|[還还][沒没]|未能|沒能|没能|[無无]法|不能|並非|并非|不是|沒有|没有|其[餘余他它]|部分|只有|除了|[讓让]|等"
)
TAKEN_BACK = Lazy(
    r"^[^,;，；]{0,30}?\b(?:if|once|unless|only|before|earlier|on main|previously|yesterday)\b"
    r"|\b(?:except|apart from|aside from|other than|but one)\b|[?？]$|^.{0,3}?(?:之?[後后](?:再|才|就|即|，)|的[話话]|才|再|之?前|率|[嗎吗]|與否|与否)|除了"
)
PART = Lazy(r"\b(\d+) ?(?:/|of(?: the)?|out of) ?(\d+)\b")
CLAUSE_BREAK = Lazy(r"[,;，；—]| - |\b(?:but|and|so|though|while)\b|但|不過|不过")
NOT_A_REPORT = Lazy(
    r"^\W*(?:next|to[- ]?do|plan|goals?|acceptance|before|baseline|expected|definition of done|how to|to verify|remaining"
    r"|requirements|success criteria|下一步|待[辦办]|[計计][畫划劃]|目[標标]|[驗验]收[標标條条]|[預预]期|修改前)"
)
QUOTED = Lazy(r'"[^"]{1,200}"|“[^“”]{1,200}”|「[^「」]{1,200}」|(?<!\w)\'[^\']{1,200}\'(?!\w)')

FAILS = Lazy(
    r"\b(?:failed|broke|errored|crashed|timed out|(?:did|could)(?: not|n['’]t) (?:pass|run|build|compile|start|finish))\b"
    r"|\b(?:fails?|failing|failures?|red|broken|flaky|times out|(?:errors?|warnings?|issues?) (?:remains?|left|in)|still (?:reports?|has|shows|flags|complains)"
    r"|(?:remaining|pre-?existing|unrelated) (?:\w+ )?(?:errors?|warnings?|issues?))\b|(?:\bnot|n['’]t) (?:yet )?(?:pass|green|clean|compil|build)"
    r"|[❌✗🔴]|失敗|失败|[未沒没不]有?通?[過过]|報錯|报错|[紅红][燈灯]|[還还仍]有.{0,12}(?:錯誤|错误|警告)"
)
NO_FAILURE = Lazy(
    r"\b(?:no|zero|0|without|none|nothing|fix(?:ed|es)?|resolved|repaired|addressed|corrected|updated|removed|previously|was|were|had|used to"
    r"|formerly|expected|added|covers?|covering)\b[^,;]{0,40}$|(?:修[復复正好]|解[決决]|[沒没]有|[無无零]|不再|之前|原本|先前|原先|\b0 ?[個个]?)[^，；]{0,16}$"
)
MENDED = Lazy(
    r"^(?::? 0\b|[^,;，；]{0,40}?(?:\b(?:now pass|(?:is|are|been|was|were) (?:now )?(?:fixed|resolved|gone))|已修|已解))"
)
COUNTED = Lazy(
    r"\b(?:[1-9]\d*|one|two|three|four|five|several|some|few|still|pre-?existing|unrelated)\b|\btest_|[一兩两三幾几][個个項项]|仍|[還还]"
)
NOW = Lazy(r"\b(?:now|after|again|re-?ran)\b|現在|现在|[後后]|重新")

SUITES = {
    "unit": ("unit", "單元", "单元", "單測", "单测"),
    "integration": ("integration", "整合", "集成"),
    "e2e": ("e2e", "end-to-end", "playwright", "cypress", "browser", "端到端", "端對端"),
    "frontend": ("frontend", "front-end", "web", "client", "前端"),
    "backend": ("backend", "back-end", "server", "api", "後端", "后端"),
    "staging": ("staging", "預發", "预发", "測試環境", "测试环境"),
    "production": ("production", "prod", "正式", "生產", "生产"),
}
NARROWED = Lazy(r"\b(?:new|added|targeted|focused|relevant|affected|related|these|those|my)\b|新增|相[關关]")
RIVAL_SUITES = (("unit", "e2e"), ("unit", "integration"), ("frontend", "backend"), ("staging", "production"))
# "I added tests and the build passes" says nothing of the tests.
IS_OBJECT = Lazy(
    r"\b(?:added|wrote|updated|fixed|removed|skipped|changed|run|touch(?:ed)?)\b[\w ]{0,30}$|(?:新增|更新|修改|補|补)[^，]{0,10}$"
)
