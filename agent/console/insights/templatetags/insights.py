from django import template

from agent.console.insights.figures import sign_of

register = template.Library()
register.filter("sign", sign_of)
