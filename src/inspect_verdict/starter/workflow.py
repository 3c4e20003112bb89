"""A GitHub workflow that runs a task and gates it."""

import json
import re

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import redact

_PROVIDERS = {
    "anthropic": ("anthropic", "ANTHROPIC_API_KEY"),
    "google": ("google-genai", "GOOGLE_API_KEY"),
    "openai": ("openai", "OPENAI_API_KEY"),
    "openrouter": ("openai", "OPENROUTER_API_KEY"),
}
_WORKFLOW = """\
name: Verdict

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        env:
          SOURCE: {source}
        run: pip install "$SOURCE"{package}

      - name: Evaluate and gate
        env:
          INSPECT_EVAL_MODEL: {model}{key}
        run: |
          verdict run {task} --policy {policy} --log-dir "$RUNNER_TEMP/verdict/logs" \\
            --markdown "$RUNNER_TEMP/verdict/decision.md" --html "$RUNNER_TEMP/verdict/decision.html"

      - name: Write the job summary
        if: ${{{{ !cancelled() }}}}
        run: |
          if [ -f "$RUNNER_TEMP/verdict/decision.md" ]; then
            cat "$RUNNER_TEMP/verdict/decision.md" >> "$GITHUB_STEP_SUMMARY"
          fi

      - uses: actions/upload-artifact@v4
        if: ${{{{ !cancelled() }}}}
        with:
          name: verdict
          path: ${{{{ runner.temp }}}}/verdict
"""


def workflow(task: str, policy: str, model: str, source: str) -> str:
    """`source` is what pip installs this package from."""
    if re.match(r"[\w.-]+\s*(?:$|[\[<>=!~])", source) and not source.endswith((".whl", ".tar.gz", ".")):
        raise VerdictError(f"{source!r} would be looked up by name. Give a git+https:// URL, or a path with a slash.")
    package, key = _PROVIDERS.get(model.partition("/")[0], ("", ""))
    return _WORKFLOW.format(
        source=_literal(source),
        package=package and f" {package}",
        model=_literal(model),
        key=key and f"\n          {key}: ${{{{ secrets.{key} }}}}",
        task=task,
        policy=policy,
    )


def secret_for(model: str) -> str | None:
    return _PROVIDERS.get(model.partition("/")[0], (None, None))[1]


def _literal(text: str) -> str:
    if redact(text) != text:
        raise VerdictError(f"{redact(text)!r} holds a credential, which must not be written to a workflow.")
    if "${{" in text:
        raise VerdictError(f"GitHub would evaluate {text!r} as an expression. Edit the workflow to add one.")
    return json.dumps(text)
