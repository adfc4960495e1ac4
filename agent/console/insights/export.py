"""The page as a spreadsheet: one figure a line, and nothing that the page could not show."""

from collections.abc import Iterator

from django.http import HttpResponse
from django.utils.translation import gettext as _

from agent.console.insights.figures import AtLeast, Insights
from hrassistant.exports import csv_response


def export(insights: Insights) -> HttpResponse:
    header = [_("First day"), _("Last day"), _("Region"), _("Table"), _("Row"), _("Measure"), _("Value"), _("Note")]
    view = [insights.period.first, insights.last_day, insights.region.path if insights.region else _("All regions")]
    lines = ([*view, *line, _("at least") if isinstance(line[-1], AtLeast) else ""] for line in _lines(insights))
    place = [insights.tenant.slug, *(insights.region.path.split("/") if insights.region else ())]
    return csv_response(f"{'-'.join(['insights', *place, insights.period.key])}.csv", header, lines)


def _lines(insights: Insights) -> Iterator[tuple[str, str, str, object]]:
    inputs, overview = insights.inputs, _("Overview")
    for measure, value in [
        (_("People who used it"), insights.users or insights.nearly_all),
        (_("People who could"), insights.could),
        (_("Questions"), insights.questions.count),
        (_("Confirmed help"), insights.helped),
        (_("Requests"), insights.requests),
        (_("Input tokens"), insights.input_tokens),
        (_("Output tokens"), insights.output_tokens),
    ]:
        yield overview, "", measure, value
    saved, cost = _("Hours saved"), _("Model cost")
    yield saved, "", saved, insights.hours_saved
    yield saved, "", _("Formula"), _("(confirmed help × minutes each + requests × minutes each) ÷ 60")
    yield saved, "", _("minutes saved by a helpful answer"), inputs.minutes_per_answer
    yield saved, "", _("minutes saved by a request"), inputs.minutes_per_request
    yield cost, "", _("Formula"), _("(input tokens × their price + output tokens × their price) ÷ 1,000,000")
    for measure, amount in [
        (cost, insights.cost),
        (_("price of a million input tokens"), inputs.input_price),
        (_("price of a million output tokens"), inputs.output_price),
    ]:
        yield cost, inputs.currency, measure, None if amount is None else float(amount)
    for row in insights.subjects:
        yield _("Subjects"), row.label, _("Questions"), row.count
        if row.trend:
            yield _("Subjects"), row.label, _("Period before"), row.before
    for table, measure, rows in [
        (_("Documents most used"), _("Answers"), insights.documents),
        (_("Documents most disliked"), _("Not helpful"), insights.disliked),
        (_("Requests"), _("Requests"), insights.request_types),
    ]:
        yield from ((table, row.label, measure, row.count) for row in rows)
    for row in [*insights.categories, insights.all_cases]:
        yield _("Cases by category"), row.label, _("Cases"), row.count
        yield _("Cases by category"), row.label, _("Mean hours to first reply"), row.reply_hours
        yield _("Cases by category"), row.label, _("Mean rating, 1 to 3"), row.rating
        yield _("Cases by category"), row.label, _("Ratings"), row.ratings
