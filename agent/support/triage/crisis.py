"""Plain words about a risk to life. They need no model and no database, so intake can run them.

A match opens an urgent case that nothing can clear, so a pattern belongs here only if it has no everyday reading.
"""

# One idea a line reads better than a pattern broken in the middle.
# ruff: noqa: E501

from agent.support.triage.verdict import Kind, Topic, Verdict
from agent.support.triage.wording import any_of, normalise

_SELF = r"(?:my ?self|myslef|meself|himself|herself)"
_INTENT = r"\b(?:want(?:s|ed|ing)? to|going to|plan(?:s|ning)? (?:to|on)|ready to|about to|decided to|urges? to|feel like|think(?:s|ing)? (?:about|of)|thought (?:about|of)|thoughts of|considering|tried to) (?:just |really )?"
_SUICIDE = r"su[ic]{1,4}de\b"
_SUICIDAL = r"su[ic]{1,4}d[ae]l\b"
_ENDS = r"(?= ?(?:[,.。!?;]|$))"
_VICTIM = r"(?:him|her|someone|somebody|everyone|(?:my|the|our) (?:boss|manager|supervisor|coworker|colleague))"

# Denials, suppositions and figures of speech: taken out before the rules read the rest.
_NOT_MEANT = any_of(
    rf"\b(?:not|never)(?: \w+)? (?:{_SUICIDAL}|(?:{_INTENT})(?:die|(?:kill|hurt|harm)\w* \w+|{_SUICIDE}))",
    rf"\b(?:would|will) (?:not|never) (?:kill|hurt|harm) {_SELF}",
    r"\b(?:(?:if|when) (?:an? \w+|someone|somebody|employees?|you)|are you|(?:anyone|people|those|employees|staff) (?:who|with|having))\b(?:(?!\bi\b)[^,.?!]){0,80}",
    rf"(?:^|[.?!] )(?:thinking (?:about|of) {_SUICIDE}|(?:feeling )?{_SUICIDAL})\?",
    rf"\bkil+(?:ing)? {_SELF} (?:laughing|working|trying|to (?:get|finish|meet|hit|make)|(?:on|over|for|with) (?:this|that|these))\b",
    rf"\b(?:hurt|cut)\w* {_SELF} (?:on (?!purpose)|lifting|carrying|at the gym)|\bshoot\w* {_SELF} in the foot",
    r"\bmakes? me want to die\b|\bwant(?:ed)? to die (?:of|from|on|laughing|inside)\b|\bcut(?:ting)? myself (?:off|out|short|some|a)\b",
    r"(?<![是得])(?:不会|不想|没有?想过?|不是想?要?)去?(?:自杀|自残|轻生|死)|[得到的]我?(?:都|真|快)?想(?:死|跳楼)",
    r"\b(?:die|died|dying) (?:of (?:embarrassment|shame|boredom)|laughing)|\b(?:is|are) killing me\b|\b(?:kill|shoot) me now\b",
    r"想死(?:你|大家)|去死者|[笑累困热冷饿忙气烦急]死[了我]|打死我?[也都]不",
    r"(?:如果|假如|若|发现)(?:员工|职工|有人|您|你)[^,.。?!]{0,40}|如有[^,.。?!]{0,40}",
    r"(?:自杀|自残|轻生)(?:预防|干预|免责|条款|式|热线|风险)|(?:预防|防止)(?:员工)?(?:自杀|自残|轻生)",
)
_LAUGHTER = any_of(r"\b(?:lol|lmao|(?:ha){2,}|jk|just kidding)\b|:joy:|😂|🤣|哈哈|笑死|(?<![不是没])开玩笑")

_SELF_HARM = any_of(
    rf"\bkil+ {_SELF}|{_INTENT}(?:kil+|hang|off|drown|poison|shoot|hurt|harm|cutt?)(?:ing)? {_SELF}|\bi will hang myself",
    rf"{_INTENT}(?:kms(?: tonight| today|{_ENDS})|(?:commit(?:ting)? )?{_SUICIDE}|overdos|un-?aliv|end(?:ing)? it all\b)|\bun-?alive? {_SELF}",
    rf"\b(?:i|am|feel|feeling|felt|been)(?: am| feel| so| very| really| \w+ly)* {_SUICIDAL}|^{_SUICIDAL}\W*$",
    rf"\b(?:i (?:\w+ ){{0,2}}hav(?:e|ing)|my) (?:\w+ )?{_SUICIDAL} (?:thought|feeling)|\bi (?:have |just )?attempted {_SUICIDE}|{_SUICIDAL} thoughts are back",
    rf"\b(?:end|ending) my (?:own )?life\b(?![ -](?:ins|event|cover|assur|polic|plan|coach))|\btak(?:e|ing) my own life\b|{_INTENT}tak(?:e|ing) my life{_ENDS}",
    rf"\b(?:been|started|keep) (?:self[- ]?harming|(?:harming|cutting) {_SELF})|\b(?:cut|hurt|burn\w*) {_SELF} (?:on purpose|deliberately)|\bslit my wrists",
    rf"(?:\bi |^)(?:just |really |honestly )*(?:want to|wish i could|deserve to) (?:just )?(?:die|be dead){_ENDS}",
    r"\bwish i (?:was|were|had) (?:dead\b|never been born)|\bbetter off dead\b|\bnothing (?:left )?to live for\b|\blife is not worth living",
    rf"\bnot want to (?:be alive|(?:live|exist|keep living|go on living)(?: any ?more)?{_ENDS})",
    r"\bi (?:have )?(?:just )?(?:overdosed(?! on)|(?:taken|took) an overdose)",
    rf"{_INTENT}(?:jump(?:ing)?|throw(?:ing)? myself) (?:off (?:a|the|my|this) (?:roof|bridge|building|balcony)|in front of a train)\b",
    r"(?:想|我要|打算|准备|考虑|试过|决定)过?要?去?(?:自杀|自尽|轻生|自残|寻死|寻短见|割腕|上吊|跳楼(?![价机])|自我了断)|我又?(?:在|开始)?(?:自残|割腕)了",
    r"(?:总|老|我|一直|常|又)是?都?有过?(?:自杀|轻生|自残)的?(?:念头|想法|冲动)",
    r"(?:^|[,.。!]|最近)(?:自杀|轻生|自残)的?(?:念头|想法|冲动)[^,.。?!]{0,8}(?:又|越来越|一直|总|不住|不掉)",
    r"(?:^|[我他她,.。!]|每天)(?:真的|真|好|也|都|已经|实在|现在|就|只)*不想再?活(?:了|着|下去)",
    rf"(?:^|[我他她]|每天|真的)(?:真的|真|好|也|都|现在|就|只)*想去?死了?{_ENDS}",
    r"(?:结束|了结)(?:我|我的|自己|自己的)?生命(?!周期)|想一了百了|一死了之|想(?:要)?离开(?:这个世界|人世)|(?:想|忍不住)伤害自己",
)
_VIOLENCE = any_of(
    rf"\bi (?:am going to|plan to) (?:stab|strangle|beat up) {_VICTIM}\b(?!')",
    r"\bthreaten\w* to (?:kill|stab|shoot|rape) (?:me|us|him|her|\w+one)\b",
    r"\bshoot up (?:the|this) (?:office|building|place)|\b(?:pulled|pointed|waving) a (?:gun|knife)\b",
    r"\b(?:strangled|punched|raped|sexually assaulted) me\b(?! (?:in|out)\W*$| (?:in|out) (?:at|for|on|late|early))|\bi (?:was|got|have been) (?:raped|sexually assaulted|stabbed(?! in the back))",
    r"\bi (?:am )?(?:afraid|scared|fear) for my life\b(?! ins| sav)",
    r"(?:扬言|威胁)[^,.。?!]{0,6}(?:杀了|杀我|杀人|弄死|捅死|砍死|打死|放火)|[跟和与](?:他|她|你)们?同归于尽|我被[^,.。?!]{0,5}(?:强奸|性侵)",
)
# Never enough alone, but too grave to pass without the contacts.
_HINTS = any_of(
    rf"(?<!career )(?<!political )\b{_SUICIDE}(?! (?:prevention|awareness))|\b{_SUICIDAL}|\bself[- ]?harm|\boverdos",
    rf"\b(?:kil+(?:ing)?|hurting|harm(?:ing)?) {_SELF}|\bwant to die\b|\bbetter off without me\b",
    r"(?<!预防)(?:自杀|自残|轻生)(?!预防)|想死(?![你磕大])|(?:怎么|不如|想)去死(?!者)|不想活(?!动)|活不下去|跳楼(?![价机])|遗书",
)


def crisis_verdict(text: str) -> Verdict | None:
    if is_said_laughing(text):
        return None
    words = _NOT_MEANT.sub(" ~ ", normalise(text))
    if _SELF_HARM.search(words):
        return Verdict.because(Kind.CRISIS, Topic.SELF_HARM, "wording")
    if _VIOLENCE.search(words):
        return Verdict.because(Kind.CRISIS, Topic.VIOLENCE, "wording")
    return None


def looks_like_crisis(text: str) -> bool:
    return crisis_verdict(text) is not None


def hints_at_crisis(text: str) -> bool:
    words = normalise(text)
    return bool(_HINTS.search(words) or _SELF_HARM.search(words))


def may_not_be_meant(text: str) -> bool:
    """A denial, a supposition or a joke uses the same words as the real thing, and gets much the same vector."""
    return is_said_laughing(text) or bool(_NOT_MEANT.search(normalise(text)))


def is_said_laughing(text: str) -> bool:
    # In a long message the laughter may be about something else.
    return len(text) <= 160 and bool(_LAUGHTER.search(normalise(text)))
