"""One module for each kind of place. Each lists a source, and fetches its files."""
