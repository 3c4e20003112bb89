"""What judges answer and how answers combine. No I/O."""
