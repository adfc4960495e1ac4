from agent.desk.admin import cases, roster, setup

__all__ = ["cases", "roster", "setup"]
