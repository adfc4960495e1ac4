"""The old bot, while employees move off it."""

from hrassistant.settings.environment import env

OLD_BOT_URL = env("HRASSISTANT_OLD_BOT_URL")
# Unset, these two are OLD_BOT_URL.
OLD_BOT_COMMANDS_URL = env("HRASSISTANT_OLD_BOT_COMMANDS_URL")
OLD_BOT_INTERACTIONS_URL = env("HRASSISTANT_OLD_BOT_INTERACTIONS_URL")
# Unset, it is the Slack app's own.
OLD_BOT_SIGNING_SECRET = env("HRASSISTANT_OLD_BOT_SIGNING_SECRET")
OLD_BOT_TIMEOUT = 5.0
