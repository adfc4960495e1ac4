"""Tells the layers above about each call to the chat model, whoever made it."""

from django.dispatch import Signal

chat_called = Signal()


def report_chat_call(code: str, input_tokens: int = 0, output_tokens: int = 0) -> None:
    """`code` is "ok" or the failure's. A receiver that fails costs the caller nothing."""
    chat_called.send_robust(None, code=code, input_tokens=input_tokens, output_tokens=output_tokens)
