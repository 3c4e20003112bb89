"""A GitHub workflow that runs a task and gates it."""

import json
import re
import shlex
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from inspect_verdict.base import VerdictError, is_url, redact

_PROVIDERS = {
    "anthropic": ("anthropic", "ANTHROPIC_API_KEY"),
    "anthropic/azure": ("anthropic", "AZUREAI_ANTHROPIC_API_KEY", "AZUREAI_ANTHROPIC_BASE_URL"),
    "google": ("google-genai", "GOOGLE_API_KEY"),
    "openai": ("openai", "OPENAI_API_KEY"),
    "openai/azure": ("openai", "AZUREAI_OPENAI_API_KEY", "AZUREAI_OPENAI_BASE_URL"),
    "openrouter": ("openai", "OPENROUTER_API_KEY"),
}
"""Each provider's package, and then the variables from which Inspect takes its credentials."""
_CLOUDS = ("azure", "bedrock", "vertex")
_APP_STEPS = {
    True: "Start the app here and wait until it answers, unless it is deployed where this job can reach it.",
    False: "Install what the app imports here, and give the next step the keys that it needs.",
}


def workflow(
    command: Sequence[str],
    source: str,
    *,
    model: str | None,
    graders: Sequence[str] = (),
    variables: Sequence[str] = (),
) -> str:
    """The text of the workflow.

    Args:
        command: The `verdict run` command, without its outputs.
        source: What pip installs this package from.
        model: The model under test, unless the command names an app.
        graders: The models that the command binds to roles.
        variables: The environment variables that the app's headers or URL use. Each comes from a secret.
    """
    if re.match(r"[\w.-]+\s*(?:$|[\[<>=!~])", source) and not source.endswith((".whl", ".tar.gz", ".")):
        raise VerdictError(f"{source!r} would be looked up by name. Give a git+https:// URL, or a path with a slash.")
    for text in (source, model or "", *command):
        _refuse_unsafe(text)
    providers = [_provider(name) for name in (model, *graders) if name]
    app = command[command.index("--app") + 1] if "--app" in command else None
    # GitHub has a use of its own for braces.
    environment = Environment(
        "<%", "%>", "<<", ">>", undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["tojson"] = json.dumps
    return environment.from_string(files(__package__).joinpath("workflow.yml.jinja").read_text("utf-8")).render(
        source=source,
        packages=list(dict.fromkeys(package for package, *_ in providers if package)),
        model=model,
        secrets=list(dict.fromkeys([*(key for _, *keys in providers for key in keys), *variables])),
        app_step=app and _APP_STEPS[is_url(app)],
        command=shlex.join(command),
    )


def secrets_for(model: str) -> tuple[str, ...]:
    """The variables from which Inspect takes a model's credentials. Empty for a provider that is not known here."""
    return _provider(model)[1:]


def _provider(model: str) -> tuple[str, ...]:
    """A model's package and variables. One that a cloud hosts takes that cloud's credentials, not its maker's."""
    name, *rest = model.split("/")
    hosted = rest[1:] and rest[0] in _CLOUDS and name != "openrouter"
    return _PROVIDERS.get(f"{name}/{rest[0]}" if hosted else name, _PROVIDERS.get(name, ("",))[:1])


def _refuse_unsafe(text: str) -> None:
    if redact(text) != text:
        raise VerdictError(f"{redact(text)!r} holds a credential, which must not be written to a workflow.")
    if "${{" in text:
        raise VerdictError(f"GitHub would evaluate {text!r} as an expression. Edit the workflow to add one.")
