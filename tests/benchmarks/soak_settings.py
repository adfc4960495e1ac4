"""The product with shorter waits, so that the short soak fits in the ordinary suite."""

from hrassistant.settings import *  # noqa: F403

JOB_LEASE_SECONDS = 4
HUNG_AFTER_SWEEPS = 7
SLACK_TIMEOUT = 3.0
SLACK_QUIET_SECONDS = 4
