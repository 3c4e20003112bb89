"""Everything that runs inside Inspect. No other package imports it."""
