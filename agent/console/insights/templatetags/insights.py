from decimal import Decimal

from django import template

from agent.console.insights.figures import sign_of

register = template.Library()
register.filter("sign", sign_of)


@register.filter
def in_full(price: Decimal) -> str:
    """Every digit that was set, so that the formula gives its result."""
    return f"{price.normalize():f}"
