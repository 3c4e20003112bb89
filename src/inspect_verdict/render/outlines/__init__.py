"""The presenter: it turns any result into an `Outline`, which the terminal, Markdown, JUnit and the page draw."""
