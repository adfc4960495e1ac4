from agent.slack.cutover.models import Forward
from tests.standins.old_bot import SAYS

QUESTION = "How many days of paid annual leave do employees get each year?"


def authors(messages):
    return ["old" if message.text.startswith(SAYS) else "new" for message in messages]


def fates():
    return list(Forward.unscoped.order_by("pk").values_list("state", "code"))
