"""The old bot, while employees move off it."""

from hrassistant.settings.environment import env

OLD_BOT_URL = env("HRASSISTANT_OLD_BOT_URL")
