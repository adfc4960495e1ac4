from agent.desk.admin.commands import COMMANDS
from agent.requests.admin import commands, requests, types

COMMANDS.update(commands.COMMANDS)

__all__ = ["requests", "types"]
