"""Stands before tiktoken, which downloads its vocabulary. Without it, mockllm estimates tokens from a text's length."""

raise ImportError("The tests download nothing.")
