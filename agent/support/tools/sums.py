"""Arithmetic and the calendar, which the model may not work out for itself."""

import ast
import operator
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal

from agent.messages.dates import Unit, in_words, periods_in, range_in_words
from agent.support.grounding.figures import unsupported_figures
from agent.support.grounding.steps import Rejected
from agent.support.tools.registry import Arguments, Context, Result
from agent.support.turn.facts import FROM_CALENDAR, UNANNOUNCED
from agent.support.turn.types import Fact
from hrassistant.directory.language import Phrase

LONGEST_SUM = 120
MOST_DAYS = 800
# Halves, the days of a week and of a year, the months of a year, and per cent.
CONSTANTS = "2; 7; 365; 12; 100"
CALCULATED = Phrase("Calculated: {sum}", "计算：{sum}")
COUNT = Phrase(
    "{days}: {count} calendar days, {worked} working days.", "{days}：共 {count} 个自然日，{worked} 个工作日。"
)
STEP = Phrase(
    "{count} calendar days {way} {start} is {plain}. {count} working days {way} it is {worked}.",
    "{start}{way} {count} 个自然日是{plain}，{way} {count} 个工作日是{worked}。",
)
_OPERATORS: dict[type, Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


class Sum(Arguments):
    text: str


class Dates(Arguments):
    text: str
    days: int = 0


def calculate(context: Context, arguments: Sum) -> Result:
    """the answer needs a sum. "text" is an expression with + - * / and brackets, such as 15 - 3.5, over figures from
    the passages, the tools' results and the employee's message."""
    text = arguments.text.translate(str.maketrans("×÷−（）", "*/-()", ","))
    try:
        tree = ast.parse(text if len(text) <= LONGEST_SUM else "", mode="eval").body
        total = round(_value(tree), 2)
    except (SyntaxError, ValueError, ArithmeticError):
        raise Rejected("bad_arguments", 'Write "text" with numbers, + - * / and brackets only.') from None
    # Otherwise any figure could be made into evidence by adding nothing to it.
    handles, question = context.handles, context.question
    sources = [each.text for table in (handles.passages.values(), handles.facts.values()) for each in table]
    theirs = [question.text, *(each.question for each in question.history), CONSTANTS]
    numbers = [str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    unsourced = [number for number in numbers if unsupported_figures(f"is {number};", sources)]
    if len(numbers) < 2 or unsourced == numbers or unsupported_figures("; ".join(unsourced), theirs):
        raise Rejected("unsupported_figure", "Calculate only with figures that you were given, one from a source.")
    line = f"{ast.unparse(tree)} = {total.normalize():f}"
    return Result(facts=[Fact(line, CALCULATED(question.language, sum=line), tells_of_requests=False)])


def dates(context: Context, arguments: Dates) -> Result:
    """the answer needs a date or a count of days. "text" is a day or a range in words, such as "next Friday" or "3 to
    9 March", whose calendar and working days are counted. With "days", it gives the date that many days after the
    day, or before it if negative."""
    question, step = context.question, arguments.days
    calendar, language, today = question.records.calendar(), question.language, question.audience.today
    period = next(iter(periods_in(arguments.text, today)), None)
    if (
        period is None
        or max((period.last - period.first).days, abs(step)) > MOST_DAYS
        or (step and period.unit != Unit.DAY)
    ):
        raise Rejected("bad_arguments", 'Give in "text" one day or one range of up to two years.')
    if calendar is None:
        return Result()
    first, last = period.first, period.last
    if step:
        way = timedelta(days=1 if step > 0 else -1)
        onward = (first + way * count for count in range(1, 3 * abs(step) + 90))
        worked = [day for day in onward if calendar.is_working_day(day)][: abs(step)]
        last = worked[-1] if worked else first
        start, plain, end = (in_words(day, language, weekday=True) for day in (first, first + timedelta(step), last))
        words = Phrase("after", "之后") if step > 0 else Phrase("before", "之前")
        line = STEP(language, count=abs(step), way=words(language), start=start, plain=plain, worked=end)
    else:
        days = [first + timedelta(count) for count in range((last - first).days + 1)]
        count = sum(map(calendar.is_working_day, days))
        line = COUNT(language, days=range_in_words(first, last, language), count=len(days), worked=count)
    doubts = [
        UNANNOUNCED(language, year=year) for year in sorted({first.year, last.year}) if not calendar.is_announced(year)
    ]
    return Result(facts=[Fact(line, " ".join([FROM_CALENDAR(language), *doubts]), tells_of_requests=False)])


def _value(node: ast.expr) -> Decimal:
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        return Decimal(str(node.value))
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](_value(node.left), _value(node.right))
    raise ValueError("not arithmetic")
