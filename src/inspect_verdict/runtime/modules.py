"""Running a user's Python file as a module."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from inspect_verdict.base import VerdictError, digest_of


def import_file(file: Path) -> ModuleType:
    """Run a Python file as a module of its own, whose name cannot clash with an installed one."""
    spec = spec_from_file_location(f"verdict_task_{digest_of(str(file))[:12]}", file)
    if spec is None or spec.loader is None:
        raise VerdictError(f"{file} is not a Python file.")
    # Inspect finds a task's file through its module.
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
