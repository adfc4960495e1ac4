"""Recovers from Slack's history the messages whose events never reached us."""
