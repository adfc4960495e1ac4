"""Announcements and their acknowledgements (rule N1)."""
