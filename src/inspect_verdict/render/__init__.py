"""Views of a report or a decision."""
