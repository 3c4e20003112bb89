"""Short ways to write the runs that comparisons and statistical claims are tested on."""

from inspect_verdict import Report
from tests.support import sample, write_log

BOOM = {"error": "boom"}


def samples(values, per_source=None, **fields):
    """Cases q0, q1 and so on, from score values. `BOOM` is an error, and `per_source` cases share each `doc`."""
    made = []
    for number, value in enumerate(values):
        doc = {"metadata": {"doc": f"d{number // per_source}"}} if per_source else {}
        made.append(
            sample(f"q{number}", "C" if value is BOOM else value, **(BOOM if value is BOOM else {}), **doc, **fields)
        )
    return made


def epochs(*cases):
    """Each case's values, epoch by epoch."""
    return [sample(f"q{n}", value, epoch=e) for n, values in enumerate(cases) for e, value in enumerate(values, 1)]


def report(folder, name, values, **spec):
    values = list(values)
    logged = values if values and isinstance(values[0], dict) and "id" in values[0] else samples(values)
    return Report.load(write_log(folder / f"{name}.json", logged, **spec))


def codes(result):
    return [finding.code for finding in result.findings if finding.kind != "note"]
