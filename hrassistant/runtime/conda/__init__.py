"""Programs that are not Python packages, installed from conda-forge."""
