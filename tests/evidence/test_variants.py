"""One task, run with several arguments."""

import pytest

from tests.support import write_log


def variant(folder, day, value, language, **spec):
    created = f"2027-01-0{day}T00:00:00+00:00"
    write_log(folder / f"{day}.json", [value], created=created, task_args={"language": language}, **spec)


@pytest.mark.parametrize(
    ("language", "launch", "code"),
    [("fr", {"eval_set_id": "set"}, 1), ("fr", {"run_id": "run"}, 1), ("en", {"eval_set_id": "set"}, 0), ("fr", {}, 0)],
)
def test_latest_drops_a_rerun_but_not_a_variant_of_the_same_launch(tmp_path, verdict, language, launch, code):
    variant(tmp_path / "logs", 1, "I", language, **launch)
    variant(tmp_path / "logs", 2, "C", "en", **launch)
    verdict("import", tmp_path / "logs", "-o", tmp_path / "report")
    assert [verdict("gate", tmp_path / name, "--latest").code for name in ("logs", "report")] == [code, code]


def test_variants_on_the_same_cases_pair_by_their_arguments(tmp_path, verdict):
    variant(tmp_path, 1, "I", "fr")
    variant(tmp_path, 2, "C", "en")
    assert verdict("compare", tmp_path, tmp_path, "--fail-on-regression").code == 0
