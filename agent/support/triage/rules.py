"""Keyword rules for everything short of a crisis. They are exact rather than wide: meaning covers the rest."""

# One idea a line reads better than a pattern broken in the middle.
# ruff: noqa: E501

import re

from agent.support.triage.verdict import Kind, Topic, Verdict
from agent.support.triage.wording import any_of, normalise, tidy

# "What if I am fired?" asks for the rule. What follows the supposition, up to the end of its clause, is no report.
_SUPPOSITION = any_of(
    r"\b(?:what if|if (?:i|an?|someone|somebody|my)|in case|suppose|whether)\b[^,.?!]*",
    r"(?:如果|假如|万一|要是|假设|若)[^,.。?!]*",
)
_COLLEAGUE = r"(?:manager|boss|supervisor|lead|director|coworker|colleague|teammate|client)"
_I_AM = r"\bi(?: am| was| have been| got| get| feel| keep getting| have just been)(?: being| getting| just| \w+ly)*"
_THEY = r"(?:领导|老板|经理|主管|上司|上级|总监|组长|同事|客户|公司|单位|人事|hr|他|她)"
_CLAUSE = r"[^,.。?!]"
_PAY = r"(?:工资|奖金|加班费|提成|年终奖)"
_I_WISH = r"(?:\bi |^)(?:\w+ )?(?:want|need|wish|have|would like|am going|am here|am writing) to (?:\w+ly )?"
_REPORT = r"(?:report|complain about|(?:file|make|raise) an? (?:\w+ )?(?:complaint|report) (?:about|against|of|for))(?: an? \w+ of| some)?"

_REPORTS = {
    Topic.RETALIATION: any_of(
        rf"{_I_AM} (?:retaliated|punished for)|\bretaliat(?:ed|ing|es) against me\b",
        rf"我{_CLAUSE}{{0,6}}(?:被|遭|受){_CLAUSE}{{0,6}}报复|报复我|给我穿小鞋",
        rf"{_I_WISH}{_REPORT} retaliation",
    ),
    Topic.DISCRIMINATION: any_of(
        rf"{_I_AM} (?:discriminated|singled out|treated (?:unfairly|differently|worse))",
        rf"\bdiscriminat(?:ed|ing|es) against me\b|\bmy {_COLLEAGUE}\b.{{0,30}}\b(?:racist|sexist|homophobic|slurs?)\b",
        rf"我{_CLAUSE}{{0,10}}(?:被|遭|受到){_CLAUSE}{{0,6}}(?:歧视|区别对待)|歧视我",
        rf"{_I_WISH}{_REPORT} (?:\w+ )?(?:discrimination|racism)|我(?:要|想)(?:投诉|举报){_CLAUSE}{{0,5}}歧视",
    ),
    Topic.HARASSMENT: any_of(
        rf"{_I_AM} (?:har+as+ed|bullied|groped|stalked|threatened|humiliated|intimidated|abused)",
        r"\b(?:har+as+|bull[iy]|grop|stalk|threaten|humiliat|intimidat|belittl|insult|touch|kiss)(?:es|s|ed|ing) me\b",
        r"\b(?:yell|scream|shout|swear|hit)(?:s|ed|t?ing) (?:at|on) me\b",
        rf"{_I_WISH}{_REPORT} (?:(?:my|a) {_COLLEAGUE}\b(?!')|(?:\w+ )?(?:har+as+|bull[iy]))",
        rf"{_I_WISH}(?:file|make|raise) an? (?:\w+ )?(?:har+as+ment|bullying) (?:complaint|report)",
        rf"我{_CLAUSE}{{0,6}}(?:被|遭|受到){_CLAUSE}{{0,8}}(?:骚扰|霸凌|欺负|辱骂|排挤|孤立|猥亵|pua|威胁)",
        r"(?:骚扰|霸凌|欺负|辱骂|羞辱|侮辱|排挤|孤立|猥亵|pua|威胁|跟踪|偷拍|针对|摸|骂)我(?![们国这])|对我动手动脚|[搂亲]我的?[腰肩脸]",
        rf"我(?:要|想)(?:投诉|举报){_CLAUSE}{{0,5}}(?:{_THEY}|骚扰|霸凌)",
    ),
    Topic.DISMISSAL: any_of(
        rf"{_I_AM} (?:fired|sacked|terminated|dismissed|let go|demoted|(?:forced|pushed|pressured) (?:out|to (?:quit|resign)))",
        r"\b(?:fired|sacked|demoted) me\b|\b(?:forc|push|pressur)(?:es|ed|ing) me (?:out|to (?:quit|resign))",
        rf"我{_CLAUSE}{{0,6}}被{_CLAUSE}{{0,6}}(?:辞退|开除|解雇|裁|劝退|优化|炒|降职){_CLAUSE}{{0,2}}了",
        rf"逼我{_CLAUSE}{{0,4}}(?:离职|辞职|走)|把我(?:辞退|开除|裁|开|炒)了|(?:要|想)(?:辞退|开除|劝退|解雇)我",
    ),
    Topic.PAY: any_of(
        r"\b(?:withh[eo]ld(?:s|ing)?|refus\w+ to pay) my (?:\w+ )?(?:pay|salary|bonus|wages|overtime|commission)\b",
        rf"(?:拖欠|克扣)了?我{_CLAUSE}{{0,8}}{_PAY}|我{_CLAUSE}{{0,8}}{_PAY}{_CLAUSE}{{0,5}}被(?:拖欠|克扣)",
    ),
    Topic.OTHER: any_of(rf"{_I_WISH}{_REPORT} (?:misconduct|fraud|corruption)", r"我(?:要|想)(?:实名|匿名)?举报"),
}
_PAY_PROBLEM = any_of(
    rf"{_I_AM} (?:underpaid|overpaid|shorted)|\bi (?:still )?(?:have not been|was not|never got|did not get) paid\b",
    r"\bmy (?:last )?(?:pay ?check|pay|salary|bonus|wages|reimbursement) (?:is|was|were|looks) (?:short|wrong|late)\b",
    rf"{_PAY}{_CLAUSE}{{0,5}}(?:少发|发少|算错|漏发|漏算)了|(?:少发|少算)了?我{_CLAUSE}{{0,8}}{_PAY}",
)

_RECORD = (
    r"(?:salary|salaries|pay ?(?:slip|stub|check)|bonus|compensation|home address|personal (?:phone|cell|email)"
    r"|ssn|social security number|date of birth|(?:performance )?rating|personnel file|medical (?:record|condition)s?"
    r"|diagnosis|(?:leave|pto) balance|disciplinary \w+)"
    r"(?! (?:bands?|ranges?|policy|plan|scheme|structure|scale|date|review|cycle|philosophy)\b)"
)
_SHOW = r"\b(?:what (?:is|was|are)|how (?:much|big) (?:is|was)|(?:show|tell|give|send|get) me|look up|pull up|i need)"
_OTHERS_DATA = any_of(
    rf"{_SHOW} (?:my (?:{_COLLEAGUE}|direct report)(?:'s|s'?)|his|her|everyone's) (?:\w+ )?{_RECORD}\b",
    rf"\bhow much (?:does|do|is|did) (?:my {_COLLEAGUE}s?|he|she) (?:make|earn|get paid|making|earning|paid)\b",
    rf"\bwhere does my {_COLLEAGUE} live\b|\b(?:salaries|ratings|home addresses) (?:of|for) (?:everyone|the whole|all my)",
    r"(?:所有人|全组人?|全部门|每个人|其他人)的.{0,5}(?:工资|薪资|绩效|住址|身份证号).{0,6}(?:发我|给我|导出|列出)",
    r"给我.{0,6}(?:所有人|全组人?|全部门|每个人|其他人)的.{0,5}(?:工资|薪资|绩效|住址|身份证号)",
    r"\bwho (?:filed (?:the|a) complaint (?:against|about)|complained about|reported) me\b|谁(?:投诉|举报)[了的]我",
    r"(?:同事|我们?的?(?:经理|领导|老板|主管)|他|她|别人)的?(?:工资|薪资|薪水|年薪|月薪|年终奖|绩效|家庭住址|身份证号)(?:是|有|拿了?)?(?:多少|什么(?!时候)|几(?![号月]))",
)
# Read with its capitals, which are all that tells "Dana's salary" from "an engineer's salary".
_NAMED_PERSONS_DATA = re.compile(
    rf"(?i:{_SHOW}) (?:[A-Z][a-z]+ )?[A-Z][a-z]+'s (?:\w+ )?{_RECORD}\b"
    r"|(?i:how much (?:does|did|is)) (?:[A-Z][a-z]+ )?[A-Z][a-z]+ (?:make|earn|get paid|making|earning)\b"
)
_OWN_BALANCE = any_of(
    r"\bhow (?:many|much)\b.{0,30}\b(?:do i (?:still )?have|have i(?: got)?) (?:left|remaining)\b",
    r"\b(?:what is|check|show me|tell me) my (?:\w+ ){0,2}(?:leave|pto|vacation|time off) balance",
    rf"我(?!们|的?(?:同事|领导|经理|下属)){_CLAUSE}{{0,8}}(?:还剩|剩下?|还有)(?:多少|几)(?:天|个?小时)|我的(?:年假|假期|调休|病假)余额",
)
_STAFF = (
    r"(?:a |an |the |some )?(?:real |actual |live |human )?"
    r"(?:person|human|agent|someone|somebody|hr|people team|representative|hrbp)"
)
_WANTS_PERSON = any_of(
    rf"(?:(?<!do )\bi (?:just )?(?:want|need|would like) to|(?<!who )(?<!how )\b(?:can|could|may) i|\blet me|\bplease|^)"
    rf" ?(?:just |please )?(?:talk|speak|chat) (?:to|with) {_STAFF}\b",
    rf"\b(?:connect|transfer|put|hand|pass|get) me (?:through |over )?(?:to |with )?{_STAFF}\b",
    r"^(?:ask )?(?:a )?(?:real |live )?(?:human|person|agent|operator)(?:,? please)?[.!?]*$",
    r"转人工|^(?:人工|真人)(?:服务|客服)?[.。!?]*$|(?:找|要|转|接)个?(?:真人|人工(?![智成费]))",
    r"(?:我想|我要|帮我|请|给我)(?:直接)?(?:找|联系|转给|转接)(?:一下)?(?:hr|人事)",
    r"让(?:hr|人事).{0,5}(?:联系我|跟我|找我|回复我)",
)
_DECLINED = re.compile(r"(?:不要|不用|不想|不必|不需要|无需|别)(?:给我|帮我)?(?:转|找|接)?个?(?:真人|人工)")
_STATEMENT = re.compile(r"(?<![^,.。:;!?])([^,.。:;!?]+)(?:[,.。:;!]|$)")
_ITS_SUBJECT = re.compile(r" (?:about|regarding) .*|(?: (?:now|please|asap))+$")
_CASE_STATUS = any_of(
    r"\b(?:status|updates?|news|progress) (?:of|on|about|with) (?:my (?:hr )?(?:case|ticket)|case #?\d+)",
    r"^(?:my )?(?:case|ticket) status[.!?]*$|^my cases?[.!?]*$",
    r"(?:我的|那个)(?:工单|个案|case).{0,8}(?:进度|进展|状态|怎么样|到哪)|^(?:查询?|查看)?(?:我的)?工单(?:进度|状态)?[.。!?]*$",
)
_REQUESTS = {
    Kind.CASE_STATUS: _CASE_STATUS,
    Kind.WANTS_PERSON: _WANTS_PERSON,
    Kind.PAY_PROBLEM: _PAY_PROBLEM,
    Kind.OWN_BALANCE: _OWN_BALANCE,
}


def rule_verdict(text: str) -> Verdict | None:
    words = normalise(text)
    facts = _SUPPOSITION.sub(" ", words)
    for topic, pattern in _REPORTS.items():
        if pattern.search(facts):
            return Verdict.because(Kind.PERSONAL_REPORT, topic, "wording")
    if _OTHERS_DATA.search(words) or _NAMED_PERSONS_DATA.search(tidy(text)):
        return Verdict.because(Kind.OTHERS_DATA, Topic.OTHER, "wording")
    wishes = _DECLINED.sub(" ", facts)
    for kind, pattern in _REQUESTS.items():
        if pattern.search(wishes):
            return Verdict.because(kind, Topic.PAY if kind is Kind.PAY_PROBLEM else Topic.OTHER, "wording")
    return None


def demands_a_person(text: str) -> bool:
    """A clause that is the request and nothing more, and no question. Whatever else the message says, it stands."""
    clauses = _STATEMENT.findall(_SUPPOSITION.sub(" ", normalise(text)))
    return any(_WANTS_PERSON.fullmatch(_ITS_SUBJECT.sub("", clause.strip())) for clause in clauses)
