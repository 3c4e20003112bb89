"""Loading tasks and starting Inspect on them."""
