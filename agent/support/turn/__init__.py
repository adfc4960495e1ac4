"""One message, from its words to its answer. Nothing here knows Slack, writes a record or sends anything."""
