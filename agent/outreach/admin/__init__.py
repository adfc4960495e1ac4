from agent.outreach.admin import announcements

__all__ = ["announcements"]
