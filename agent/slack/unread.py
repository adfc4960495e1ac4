"""The DMs that have not been read back since a restore, and in which nothing may be said yet."""

from django.db.models import QuerySet, Subquery

from agent.slack.models import Conversation, Listening


def unread_dms(listening: Listening) -> QuerySet[Conversation]:
    conversations = Conversation.objects.filter(application=listening.application)
    return conversations.exclude(read_back_at__gte=listening.restored_at)


def unread_since_restore(conversation_id: int) -> Listening | None:
    """The listening of the DM's application, if the DM is one of them."""
    application = Conversation.objects.filter(pk=conversation_id).values("application")
    listening = Listening.objects.filter(restored_at__isnull=False, application=Subquery(application)).first()
    return listening if listening and unread_dms(listening).filter(pk=conversation_id).exists() else None
