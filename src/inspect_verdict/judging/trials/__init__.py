"""What a judge is given: the trial, its answer, and the services that it may call."""
