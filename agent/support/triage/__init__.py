"""Decides, without the chat model, whether a message needs something other than an answer from the policies."""

from agent.support.triage.crisis import looks_like_crisis
from agent.support.triage.decide import triage, triage_quoted
from agent.support.triage.verdict import Kind, Topic, Verdict

__all__ = ["Kind", "Topic", "Verdict", "looks_like_crisis", "triage", "triage_quoted"]
