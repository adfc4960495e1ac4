"""Whether the model's text says that something has been done. No policy can know that, so only code may say it."""

import re

_PICTURE = r"(?:picture|image|screenshot|photo|attachment)s?"
_DONE = (
    r"(?:attached|enclosed|included|uploaded|sent|shared|forwarded|escalated|opened|created|filed|submitted|raised"
    r"|notified|alerted|informed|contacted|transferred|passed|logged|booked|approved|connected|handed|flagged|read"
    r"|looked at|reviewed|let \w+(?: \w+){0,2} know)"
)
_TO_DO = (
    r"(?:attach|enclos|includ|upload|send|shar|forward|escalat|open|creat|fil|submit|rais|notify|alert|inform|contact"
    r"|transfer|pass|log|book|connect|hand|flag)(?:e|ing|ring|ging)?"
)
_ADVERBS = r"(?: (?:just|also|now|already|gone ahead and|go ahead and|going to))*"
_CLAIM = re.compile(
    rf"\b(?:I(?:['’]ve| have)?|we(?:['’]ve| have)){_ADVERBS} {_DONE}\b"
    rf"|\bI(?:['’]ll|['’]m| will| am){_ADVERBS} (?:{_TO_DO}|let \w+ know)\b"
    r"|\b(?:see|find|in) (?:the )?attached\b|\battached (?:is|are|below|here)\b"
    rf"|\b{_PICTURE} (?:below|attached)\b|\bhere(?:['’]s| is| are) (?:the|a|your) (?:\w+ )?{_PICTURE}\b"
    rf"|\b(?:{_PICTURE}|guide|form|pdf) (?:is|are|has been|have been) (?:attached|included|enclosed)(?! to| in your)"
    rf"|\b(?:case|ticket|request|question|message|this)(?: \S+)? (?:has been|is now) {_DONE}"
    r"|\b(?:people team|hr) has been (?:notified|alerted|informed)"
    r"|(?:已经?[为帮给替][你您]|我们?(?:已经?|将|会|这就|马上)(?:[为帮给替][你您])?)"
    r"(?:附|发送|发出|上传|转[交给达接发人]|创建|建立|提交|通知|联系|上报|登记|申请|查看|看过|看了|读)"
    r"|已经?(?:附上|转人工|(?:转交?|提交|上报|反馈|通知)[给至到了]?(?:人事|HR)|[创建立开]{1,2}了?(?:工单|个案))"
    r"|(?:工单|个案)已经?(?:创建|建立|提交)|[见如]下图|见附[件图]|附图|(?:图片|截图|表格)(?:已附|已发|如下|见下)|下[面方]的?(?:图片|截图)",
    re.IGNORECASE,
)
# The state of the employee's own request. The tense tells it from a rule: "your leave is approved by your manager".
_SETTLED = r"(?:approved|booked|confirmed|granted|accepted|rejected|declined|cancell?ed|processed|recorded|scheduled)"
_OWN_STATE = re.compile(
    r"\byour(?: [\w'’-]+){1,6}? (?:(?:has|have)(?: now| already| just)? (?:been \w+(?:ed|en|t|d)|gone through)\b"
    rf"|(?:was|were|(?:is|are) (?:now|already|all)) {_SETTLED}"
    rf"|(?:is|are) {_SETTLED}(?= *(?:[.!]|\[|$|for (?:today|tomorrow|next|this|\w+day|\d))))"
    rf"|\byour (?:manager|supervisor|lead|boss) (?:has (?:now |already )?|already |just ){_SETTLED}"
    rf"|\byou(?:['’]re| are|['’]ve been| have been)(?: now| all| already)? (?:{_SETTLED}|enrolled|signed up)"
    r"(?= *[.!\[]|$)"
    rf"|\bit(?:['’]s| has)(?: now| already)? been {_SETTLED}"
    r"|[你您]的[^，。；！？\n]{1,12}?已经?被?(?:获?批|审[批核]|通过|同意|受理|提交|办[理好妥]|登记|生效|开[好具]|发放|到账|驳回|取消)"
    r"(?![^，。；！？\n]{0,8}[的后时][，,])|已经?[为帮给替][你您](?:办|请|批|预[约订]|安排|开|取消|修改|更新)"
    r"|(?:申请|[年病事婚]假|请假|报销)已经?(?:获?批准?|审批通过|通过)了?(?=[。！]|$)",
    re.IGNORECASE | re.MULTILINE,
)
# What the employee should check, wait for or tick is no report of something done.
_NOT_A_REPORT = re.compile(
    r"(?:\b(?:if|once|after|when|until|unless|before|whether|while|where|provided|as long as|as soon as"
    r"|make sure|ensure|check that)\b|如果|若|假如|确认|确保)"
    r"[^,.;:!?，。；：！？\n]*|[“\"「][^”\"」\n]{1,80}[”\"」]",
    re.IGNORECASE,
)


def claims_an_action(text: str) -> bool:
    return bool(_CLAIM.search(_NOT_A_REPORT.sub(" ", text)))


def claims_own_state(text: str) -> bool:
    """Only a tool's result can be evidence for this."""
    return bool(_OWN_STATE.search(_NOT_A_REPORT.sub(" ", text)))
