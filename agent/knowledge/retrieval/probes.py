"""Model-written questions and answers. What a model makes of them gives a first estimate of its scale."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Probe:
    question: str
    answer: str
    reworded_question: str
    # The same rule, as another document would give it.
    other_answer: str


PROBES = (
    Probe(
        "How much notice do I give to resign?",
        "Leaving > Notice\nEmployees who resign give four weeks of notice in writing.",
        "What is the notice period if I quit?",
        "Resignation\nTell your manager in writing two months before your last day.",
    ),
    Probe(
        "can I claim a taxi home after a late shift",
        "Expenses > Taxis\nA ride home after 22:00 is reimbursed with a receipt.",
        "is a cab home paid for when I work late",
        "Travel > Local transport\nThe company pays for taxis after 21:00, up to 40 dollars.",
    ),
    Probe(
        "Who do I tell when I'm ill?",
        "Sickness > Reporting\nPhone your manager before 10:00 on the first day of your absence.",
        "Who should I notify if I am sick?",
        "Sick leave\nLet your team lead know by 9:00 on each day that you are unwell.",
    ),
    Probe(
        "工资几号发？",
        "薪酬 > 发放\n工资于每月十五日发放，遇节假日提前。",
        "每个月什么时候发工资？",
        "员工手册 > 工资\n公司每月十日支付上月工资。",
    ),
    Probe(
        "出差住酒店能报多少",
        "差旅 > 住宿\n一线城市住宿费每晚不超过六百元。",
        "出差的住宿标准是多少",
        "费用报销 > 酒店\n出差期间酒店费用以每晚四百五十元为限。",
    ),
)


def probe_texts() -> list[str]:
    return [text for probe in PROBES for text in astuple(probe)]
