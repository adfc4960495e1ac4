"""What stands between the chat model's words and an employee."""
