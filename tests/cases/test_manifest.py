import pytest

from inspect_verdict import CaseManifest, Columns, VerdictError
from tests.support import ROOT, write_rows

ROWS = [{"id": "a", "q": "One?", "a": "1"}, {"id": "b", "q": "Two?", "a": "2"}]
COLUMNS = Columns("q", "a", id="id")


def test_digest_ignores_path_format_and_order(tmp_path):
    (tmp_path / "x.csv").write_text("id,q,a\nb,Two?,2\na,One?,1\n")
    jsonl = write_rows(tmp_path / "else" / "y.jsonl", ROWS)
    assert CaseManifest.build(tmp_path / "x.csv", COLUMNS).digest == CaseManifest.build(jsonl, COLUMNS).digest


def test_ids_come_from_content_and_repeats_are_numbered(tmp_path):
    manifest = CaseManifest.build(write_rows(tmp_path / "d.jsonl", [ROWS[0]] * 2), Columns("q"))
    first, second = manifest.splits["test"]
    assert (first.id, second.id) == (first.digest[:16], first.digest[:16] + "-2")


def test_one_question_in_two_splits_is_refused_naming_both(tmp_path):
    write_rows(tmp_path / "train.jsonl", [{"id": "c", "q": " one? ", "a": "1"}])
    write_rows(tmp_path / "test.jsonl", ROWS)
    with pytest.raises(VerdictError, match=r"'a' in test and 'c' in train"):
        CaseManifest.build(tmp_path, COLUMNS)


def test_an_edited_manifest_is_refused(tmp_path):
    path = tmp_path / "m.json"
    CaseManifest.build(write_rows(tmp_path / "d.jsonl", ROWS), COLUMNS).save(path)
    path.write_text(path.read_text().replace('"id":"b"', '"id":"c"'))
    with pytest.raises(VerdictError, match="edited"):
        CaseManifest.load(path)


def test_the_repository_manifest_matches_its_data():
    assert len(CaseManifest.load(ROOT / "manifests" / "support.json").cases("test")) == 100
