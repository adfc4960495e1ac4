"""Folders, rclone remotes and Confluence spaces whose documents keep themselves up to date."""
