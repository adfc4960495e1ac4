from django.utils.module_loading import import_string

from agent.slack.models import Reply
from hrassistant.runtime.jobs import Queue, schedule


def wake_delivery(reply: Reply) -> None:
    # Found by name, because delivery itself queues replies: the notices about missing parts.
    if reply.manifest:
        schedule(import_string("agent.slack.delivery.jobs.send_files"), reply.pk, queue=Queue.QUICK)
    send_texts = import_string("agent.slack.delivery.jobs.send_texts")
    schedule(send_texts, reply.conversation_id, queue=Queue.QUICK, ahead=True)
