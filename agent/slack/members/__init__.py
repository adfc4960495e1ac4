"""Keeps the roster and the members of the Slack workspace matched."""
