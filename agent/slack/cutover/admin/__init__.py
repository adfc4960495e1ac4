from agent.slack.cutover.admin import employees, forwards, rules

__all__ = ["employees", "forwards", "rules"]
