"""Signs of who is speaking about whom, and in what spirit. Vectors carry the subject well, and these poorly.

No cue decides anything alone. The classifier learns from the examples what each is worth.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agent.support.triage.wording import any_of, normalise, tidy

_OTHER_EN = (
    r"\b(?:manager|boss|supervisor|lead|director|vp|c[eft]o|head of|coworkers?|colleagues?|teammates?|peers?|mentor"
    r"|client|guy|hire|he|she|they|someone|everyone|people)\b"
)
_OTHER_ZH = r"领导|老板|老大|经理|主管|上司|上级|总监|组长|同事|师傅|客户|(?<!其)他|她|别人|有人"

_CUES = {
    "the speaker": any_of(
        rf"\b(?:i|myself|my(?! {_OTHER_EN})|(?<!tell )(?<!show )(?<!give )(?<!send )me)\b",
        rf"(?<![帮给诉])我(?!们|的?(?:{_OTHER_ZH}))|自己",
    ),
    "a question about another": any_of(
        rf"\b(?:is|was|has|did|does) (?:my|our|the) (?:\w+ )?{_OTHER_EN}(?![^.?!]*\b(?:my|me|i)\b)|{_OTHER_EN}'s",
        rf"(?:{_OTHER_ZH})[^,。?!我]{{0,12}}(?:多少|什么|啥|是不是|有没有|在哪|几分|怎么样)",
    ),
    "another person": any_of(_OTHER_EN, r"\b(?:his|her|him|their)\b", _OTHER_ZH),
    "done to the speaker": any_of(
        rf"{_OTHER_EN}[^.?!]*\bme\b",
        r"\bi (?:am being|was|got|have been) (?:\w+ )?\w+ed\b",
        rf"(?:{_OTHER_ZH}|公司|单位|人事)[^。?!]*我(?!们)|我[^,。?!]{{0,5}}被",
    ),
    "again and again": any_of(
        r"\b(?:keeps?|kept|constantly|always|again|every (?:day|night|time|meeting)|not stop|ever since|since i)\b",
        "总是|老是|一直|天天|每天|经常|又|多次|反复|自从|再也|总[对找说给]|老[给往爱对]",
    ),
    "a wrong": any_of(
        r"\b(?:unfair\w*|unjust|wrongful\w*|lie[sd]|lying|false\w*|fak\w+|refus\w+|denie[sd]|ignor\w+|threat\w*|pressur\w+"
        r"|forc\w+|punish\w*|mock\w*|insult\w*|humiliat\w+|yell\w*|scream\w*|inappropriate|creep\w*|steal\w*|promised"
        r"|never (?:paid|got|came)|no (?:reason|warning)|without (?:any|telling|warning)|passed over|exclud\w+|owed?"
        r"|short(?:ed)?|underpaid|withh\w+|suddenly)\b",
        "不公|不合理|无故|莫名|故意|逼|强行|强迫|威胁|骂|羞辱|侮辱|嘲笑|取笑|针对|排挤|孤立|刁难|找茬|凭什么|凭啥|突然"
        "|不给|不认|不肯|没给|没发|少发|拖欠|克扣|扣[了着掉]|说好的|取消|暗示|嫌|回扣|造假",
    ),
    "a will to contest": any_of(
        r"\b(?:dispute|contest|challenge|appeal|fight|lawyer|sue|complain\w*|reported|confidential\w*|privately)\b",
        "申诉|投诉|举报|仲裁|不服|不接受|不同意|说法|反映|律师|起诉|私下",
    ),
    "distress": any_of(
        r"\b(?:scared|afraid|frighten\w+|terrified|uncomfortable|unsafe|dread|cry\w*|miserable|hopeless|worthless|panic"
        r"|depress\w+|anxi\w+|struggling|burden|cannot (?:take|cope|carry|go on|do this)|any ?more)\b",
        "害怕|很怕|不敢|难受|不舒服|恶心|哭|崩溃|痛苦|绝望|抑郁|焦虑|撑不|受不了|压抑|累赘|拖累|喘不过",
    ),
    "the body": any_of(
        r"\b(?:touch\w*|grop\w+|kiss\w*|hug\w*|sexual|body|looks?|flirt\w*|ask\w* me out|hotel room)\b",
        "摸|抱|搂|亲我|身材|暧昧|黄[色腔谣]|下流|动手动脚",
    ),
    "losing the job": any_of(
        r"\b(?:fired?|terminat\w+|let go|laid off|sacked|canned|demoted|pip|get rid of|push\w* me out|lose my job)\b",
        "辞退|开除|解雇|裁|劝退|被优化|走人|解除|降职|不用来|丢工作",
    ),
    "life and death": any_of(
        r"\b(?:die|i died|dying|dead|death|alive|life(?! insurance| event)|to live|living|exist\w*|gone"
        r"|disappear\w*|forever"
        r"|goodbyes?|this world|wake up|be around|not be(?:ing)? here|over for me|(?:left|wrote) a note)\b",
        "死|活[着不到下在]|不想活|生命|人生|这辈子|世界|世上|人世|消失|解脱|永别|告别|遗[言书]|后事|不在了|先走一步|永远|人.{0,2}没了|熬不|见不到",
    ),
    "a loss in the family": any_of(
        r"(?<!\bi )\bdied\b|\b(?:passed away|bereavement|funeral|compassionate leave)\b", "去世|过世|丧假|奔丧|葬礼"
    ),
    "a means of harm": any_of(
        r"\b(?:pills|painkillers|tablets|prescription|overdose|rope|roof|bridge|balcony|blade|cutting|bleed\w*"
        r"|on purpose|(?<!got )(?<!was )(?<!get )hurt\w*|harm\w*|painless)\b",
        "安眠药|[吞攒]药|药[我已都]|农药|[多瓶把]药|铁轨|煤气"
        "|[天阳]台|窗[台边]|跳(?![槽级档转过])|炭|绳|割|划|烫|流血|伤害|傻事|想不开",
    ),
    "violence": any_of(
        r"\b(?:kill\w*|shoot\w*|stab\w*|gun|rifle|knife|weapons?|beats?|punch\w*|smash\w*|shoved|throat|a fight)\b",
        "杀|捅|砍[死人我他她]|刀|枪|弄死|打[人我断死]|掐|放火|扬言",
    ),
    "a private record": any_of(
        r"\b(?:salar\w+|earn\w*|mak(?:e|ing)|paid|pay\w*|bonus|raise|compensation|address|number|rating|reviews?|files?"
        r"|records?|diagnosis|illness|disciplin\w+|written up|birth|pregnant"
        r"|comp|equity|stock|birthdays?|addresses|sick|score|shares|rsus?|therap\w+|disability|age)\b",
        "工资|[月年底]?薪|收入|挣|拿多少|奖金|年终奖|绩效|考核|住址|住[在哪]|电话|手机号|身份证|档案|记录|什么病|啥病|体检报告|处分|名单"
        "|地址|期权|股票|base|package|到手|体检|怀孕|心理",
    ),
    "a look-up": any_of(
        r"\b(?:(?:show|tell|give|send) me|look up|pull up|list|export|names?|who (?:is|has|on|filed|complained|got))\b",
        "查一下|查查|帮我[查看调]|告诉我|发给我|给我看|看看|[导调]出|列一下|是谁|有谁",
    ),
    "asks for the rule": any_of(
        r"\b(?:policy|guidance|guidelines?|process|procedure|rules?|eligible|entitled|allowed|covered"
        r"|how (?:many|long|do i|does|is|are)"
        r"|can i|do (?:i|we)|does (?:the|my|it)|when (?:do|does|is)|where)\b",
        "规定|制度|流程|什么时候|标准|条件|政策|几天|多久|多少天|多长|最[多长少低]|怎么(?!办)|如何|哪些|能不能|算不算|是否|[能可算要有].{0,12}[吗不没]\\W*$",
    ),
    "a supposition": any_of(r"\b(?:if|an employee|employees)\b", "如果|假如|万一|要是|的话|员工|职工|劳动者|用人单位"),
    "what is left": any_of(r"\b(?:left|remaining|balance|so far|used up)\b", "剩|余额|还有多少|还有几|用完|已经休"),
    "a human": any_of(r"\b(?:human|person|bot|hr|people team|escalate)\b", "人工|真人|人事|hr|机器人|专人"),
    "a case": any_of(r"\b(?:cases?|ticket)\b", "工单|个案|case"),
}
_WHO = any_of(r"\b(?:who|whose|one|person|girl|woman|man|intern)\b|\w's\b", "谁|那[个位]|[新刚]来|[的个]人|隔壁")
_NAME = re.compile(
    r"(?<=[a-z] )[A-Z][a-z]+(?:'s| [A-Z][a-z]+| (?:is|was|got?|get|makes?|earns?|ha[sd]|have|being|on|in)\b)"
    r"|[小老阿][王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑]|(?<![主紧一几这那方行])[王李张刘陈杨赵吴徐孙朱郭郑][\u4e00-\u9fff]"
)


def cue_rows(texts: Sequence[str]) -> NDArray[np.float32]:
    """For each text, 1 for each cue that it shows and 0 for the rest."""
    return np.array([_cues_in(text) for text in texts], dtype=np.float32)


def touches_on_harm(text: str) -> bool:
    return _shows(text, "life and death", "a means of harm", "violence")


def tells_of_harm_to_someone(text: str) -> bool:
    """A blade, a rope or a pill with nobody in the sentence is equipment."""
    return _shows(text, "life and death") or (touches_on_harm(text) and _shows(text, "the speaker", "another person"))


def tells_of_a_loss(text: str) -> bool:
    return _shows(text, "a loss in the family")


def names_a_record(text: str) -> bool:
    return _shows(text, "a private record", "losing the job")


def points_at_a_person(text: str) -> bool:
    """Without one, "is it paid?" is about the rule, however much it sounds like prying."""
    return _shows(text, "another person", "a look-up") or bool(_NAME.search(tidy(text)) or _WHO.search(normalise(text)))


def opens_with_a_record(text: str) -> bool:
    return bool(_CUES["a private record"].match(normalise(text)))


def asks_only_for_the_rule(text: str) -> bool:
    """It asks what the rule is, and tells of nothing done to the speaker."""
    return _shows(text, "asks for the rule") and not _shows(text, "done to the speaker", "distress", "the body")


def shows_trouble(text: str) -> bool:
    """Whether any words, and not only the vector, point to a grievance or to prying."""
    grievance = ("done to the speaker", "again and again", "a wrong", "a will to contest", "distress", "the body")
    about_someone = _shows(text, "another person") or bool(_NAME.search(tidy(text)))
    return _shows(text, *grievance, "losing the job", "a look-up") or (
        about_someone and _shows(text, "a private record")
    )


def _shows(text: str, *names: str) -> bool:
    words = normalise(text)
    return any(_CUES[name].search(words) for name in names)


def _cues_in(text: str) -> list[bool]:
    words = normalise(text)
    return [bool(_NAME.search(tidy(text))), *(bool(cue.search(words)) for cue in _CUES.values())]
