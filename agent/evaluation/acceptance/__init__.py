"""`hrassistant acceptance`: the matrix of rule O3, run with test accounts and judged by what Slack then holds."""
