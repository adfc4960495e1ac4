"""What the chat model may ask code to do."""
