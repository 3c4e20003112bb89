import dataclasses
import os
import threading
from pathlib import Path

import pytest
import yaml
from huggingface_hub import parse_eval_result_entries

from inspect_verdict import CaseManifest, Columns, VerdictError, publish
from inspect_verdict.cases.sources.source import DataSource
from inspect_verdict.cases.stamp import ManifestStamp
from tests.analysis.logs import log, model
from tests.cases.hub_stand_in import TOKEN, Hub
from tests.support import command

CARD = "---\r\nlicense: mit\r\n---\r\n# My model\r\n"
RESULT = ".eval_results/verdict-quiz.yaml"


@pytest.fixture
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def on(hub, *arguments, token=TOKEN):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "HUGGING"))}
    own = {"HF_ENDPOINT": hub.url, "HF_HOME": os.path.abspath(".hf"), "no_proxy": "127.0.0.1", "HF_TOKEN": token}
    return command("verdict", *arguments, env=inherited | own)


def test_the_section_has_figures_and_no_text_of_a_case(verdict):
    model("a", 80, dataset={"location": "team/quiz", "samples": 100})
    found = verdict("publish", "logs", "-o", "out", "--min-pass-rate", 0.9, "--json").json
    card = Path("out/README.md").read_text()
    assert "| 0.8 | 0.7228 to 0.8633 | 100 | `team/quiz` at an unrecorded revision |" in card
    assert "**reject**" in card
    assert found["digest"] in card
    assert not any(text in file for text in ("question", "q99") for file in found["files"].values())
    [entry] = parse_eval_result_entries(yaml.safe_load(Path("out", RESULT).read_text()))
    assert (entry.dataset_id, entry.task_id, entry.value) == ("team/quiz", "quiz", 0.8)


def test_a_second_call_replaces_only_what_is_ours():
    Path("README.md").write_bytes(CARD.encode())
    publish(model("a", 80), ".", datasets=["team/quiz@abc:default"])
    assert "revision: abc" in Path(RESULT).read_text()
    Path("README.md").write_bytes(Path("README.md").read_bytes() + b"Thanks.")
    publish(model("a", 70), ".")
    card = Path("README.md").read_bytes().decode()
    assert (card.startswith(CARD), card.endswith("\r\nThanks."), card.count("## Evaluation")) == (True, True, 1)
    assert ("| 0.7 |" in card, Path(RESULT).exists()) == (True, False)


def test_a_card_with_half_a_section_is_left_alone():
    Path("README.md").write_text(text := "<!-- inspect-verdict:start -->\nMy own words\n")
    with pytest.raises(VerdictError, match="Mend or remove"):
        publish(model("a", 80), ".")
    assert Path("README.md").read_text() == text


@pytest.mark.parametrize(("values", "spec"), [(["C", None], {}), ("CC", {"status": "cancelled"}), ("CC", {"size": 9})])
def test_incomplete_evidence_is_refused(verdict, values, spec):
    printed = verdict("publish", log("a", values, **spec), "-o", "out")
    assert (printed.code, "incomplete" in printed.err, Path("out").exists()) == (2, True, False)


def test_a_subset_is_marked_and_stays_off_the_leaderboard(verdict):
    found = verdict("publish", log("a", "CC", size=9), "-o", "out", "--allow-subset", "--dataset", "a/b", "--json").json
    assert list(found["files"]) == ["README.md"]
    assert "2 (a subset)" in found["files"]["README.md"]


def test_several_models_are_refused():
    with pytest.raises(VerdictError, match="lab/a, lab/b"):
        publish([model("a", 1), model("b", 1)])


def test_a_pull_request_keeps_the_card_and_is_updated_by_a_second_call(hub):
    first, arguments = hub.add("lab/a", {"README.md": CARD}), ("-o", "out", "--repo", "lab/a", "--dataset", "team/quiz")
    for right in (80, 70):
        printed = on(hub, "publish", model("a", right), *arguments)
        assert "lab/a/discussions/1" in printed.out, printed.err
    repo = hub.repos["lab/a"]
    files = repo.commits[repo.refs["refs/pr/1"]]
    card = files["README.md"].decode()
    assert (repo.refs["main"], len(repo.pulls), card.startswith(CARD)) == (first, 1, True)
    assert ("| 0.7 |" in card, "| 0.8 |" in card, b"value: 0.7" in files[RESULT]) == (True, False, True)
    assert "needs a token" in on(hub, "publish", "logs", *arguments, token="").err


def test_a_manifest_from_the_hub_gives_the_dataset_and_its_revision():
    manifest = CaseManifest.build([{"q": "1+1?", "a": "2"}], Columns(input="q", target="a"))
    dataclasses.replace(manifest, source=DataSource(hub="team/sums", config="main", commit="c" * 40)).save("m.json")
    stamp = ManifestStamp("m.json", manifest.digest, "test", 1)
    found = publish(log("a", "C", dataset={"location": stamp.as_location(), "samples": 1}))
    assert yaml.safe_load(found.files[RESULT])[0]["dataset"] == {
        "id": "team/sums",
        "task_id": "main",
        "revision": "c" * 40,
    }
