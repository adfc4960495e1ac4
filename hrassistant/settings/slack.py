"""The line to Slack."""

from hrassistant.home import read_secret
from hrassistant.settings.environment import env, env_flag, env_number

# Without a real token every call goes to the local sandbox, never to slack.com.
SANDBOX = not env("SLACK_BOT_TOKEN")
SANDBOX_URL = env("HRASSISTANT_SANDBOX_URL", "http://127.0.0.1:9")
SLACK_BOT_TOKEN = env("SLACK_BOT_TOKEN") or read_secret("sandbox-token")
SLACK_SIGNING_SECRET = env("SLACK_SIGNING_SECRET") or (read_secret("sandbox-signing-secret") if SANDBOX else "")
SLACK_API_URL = f"{SANDBOX_URL}/api/" if SANDBOX else env("SLACK_API_URL", "https://slack.com/api/")
SLACK_RESET_COMMAND = env("HRASSISTANT_RESET_COMMAND", "/new")
SLACK_TIMEOUT = 10.0
# For calls made within the three seconds that a form has: this to ask who it is, and twice this to open it.
SLACK_SHORT_TIMEOUT = 1.0
SLACK_APPLICATIONS = {"hr-support": "agent.support.application.HrSupport"}
SLACK_DEFAULT_APPLICATION = "hr-support"
SLACK_APP_TOKEN = env("SLACK_APP_TOKEN")
# A missed message older than this is left unanswered. 0 switches backfill off. The ceiling of two weeks stays
# well inside the time for which the inbox keeps the keys that recognise a message.
SLACK_BACKFILL_HOURS = min(env_number("HRASSISTANT_BACKFILL_HOURS", 72.0, least=0), 14 * 24)
# Safe only where SSO sets every member's address, so that nobody can type in a colleague's.
SLACK_TRUSTS_UNCONFIRMED_EMAIL = env_flag("HRASSISTANT_TRUST_UNCONFIRMED_EMAIL", False)
