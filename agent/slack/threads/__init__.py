"""What thread events look like in this workspace, and the switch to thread memory that waits for them (rule O4)."""
