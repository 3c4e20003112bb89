"""`verdict schema`."""

from importlib import import_module

import click
import msgspec

from inspect_verdict.cli.output import print_json

MODELS = {
    "policy": ("decide.policy.models", "AcceptancePolicy"),
    "manifest": ("cases.document", "ManifestDocument"),
    "report": ("evidence.store.index", "ReportDocument"),
    "decision": ("decide.documents", "DecisionDocument"),
    "comparison": ("decide.documents", "ComparisonDocument"),
    "calibration": ("decide.calibration.stored", "Calibration"),
    "ranking": ("analysis", "Ranking"),
    "history": ("analysis", "RunHistory"),
    "plan": ("analysis", "SamplePlan"),
    "publication": ("analysis", "Publication"),
    "race": ("decide", "Race"),
}


@click.command()
@click.argument("name", type=click.Choice(list(MODELS)))
def schema(name: str) -> None:
    """Print the JSON Schema of a stored format, or of what a command prints with --json."""
    module, model = MODELS[name]
    shape = getattr(import_module(f"inspect_verdict.{module}"), model)
    generated = shape.model_json_schema() if name == "policy" else msgspec.json.schema(shape)
    print_json({"$schema": "https://json-schema.org/draft/2020-12/schema", **generated})
