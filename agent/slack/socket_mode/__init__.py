"""Socket Mode: Slack's events over a connection that we open, for a server with no public address."""
