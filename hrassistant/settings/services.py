"""Models and file storage."""

import re

from hrassistant.runtime.errors import SetupError
from hrassistant.settings.environment import env, env_flag, env_list, env_number, env_object

# Models.
OPENAI_API_KEY = env("OPENAI_API_KEY")
OPENAI_BASE_URL = env("OPENAI_BASE_URL", "https://api.openai.com/v1")
CHAT_MODEL = env("HRASSISTANT_CHAT_MODEL")
CHAT_READS_PICTURES = env_flag("HRASSISTANT_CHAT_READS_PICTURES", True)
CHAT_RESPONSE_FORMAT = env("HRASSISTANT_CHAT_RESPONSE_FORMAT", "json_schema")
CHAT_SENDS_STORE = env_flag("HRASSISTANT_CHAT_SENDS_STORE", True)
CHAT_TOKEN_FIELD = env("HRASSISTANT_CHAT_TOKEN_FIELD", "max_completion_tokens")
CHAT_MAX_TOKENS = env_number("HRASSISTANT_CHAT_MAX_TOKENS", 4096)
CHAT_TIMEOUT = env_number("HRASSISTANT_CHAT_TIMEOUT", 40.0, least=0.01)
CHAT_EXTRA_BODY = env_object("HRASSISTANT_CHAT_EXTRA_BODY")

# Who runs the hosted reranker, as the privacy notice names them, or "self". Unset: judged by the address.
RERANK_PROVIDER = env("HRASSISTANT_RERANK_PROVIDER")
# agent.inference reads the search models' variables itself, because its server has no Django.
if bool(env("HRASSISTANT_RERANK_URL")) != bool(env("HRASSISTANT_RERANK_MODEL")):
    raise SetupError(
        "A hosted reranker needs both HRASSISTANT_RERANK_URL and HRASSISTANT_RERANK_MODEL. "
        "A local one is named in HRASSISTANT_LOCAL_RERANKER."
    )
if not re.fullmatch(r"|https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?/[!-~]+", env("HRASSISTANT_RERANK_URL")):
    raise SetupError("HRASSISTANT_RERANK_URL must be a whole address with no login, such as https://HOST/v1/rerank.")

# Sources. rclone reads its own variables.
CONFLUENCE_EMAIL = env("HRASSISTANT_CONFLUENCE_EMAIL")
CONFLUENCE_TOKEN = env("HRASSISTANT_CONFLUENCE_TOKEN")

# Files.
GCS_BUCKET = env("GCS_BUCKET")
GCS_ENDPOINT = env("HRASSISTANT_GCS_ENDPOINT")
GCS_KEY_FILE = env("GOOGLE_APPLICATION_CREDENTIALS")
FETCH_ALLOWED_DOMAINS = env_list("HRASSISTANT_ALLOWED_DOMAINS")
FETCH_NETWORK = "artifacts.fetching.network.Internet"
DATA_UPLOAD_MAX_NUMBER_FILES = 500
