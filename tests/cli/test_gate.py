import json
import subprocess
import sys

import pytest

from tests.support import sample, write_log


@pytest.mark.parametrize(
    ("samples", "word", "code"),
    [(["C", "C"], "accept", 0), (["C", "I"], "reject", 1), (["C", sample("x", error="boom")], "indeterminate", 2)],
)
def test_the_exit_code_agrees_with_the_printed_decision(verdict, tmp_path, samples, word, code):
    log = write_log(tmp_path / "log.json", samples)
    printed = verdict("gate", log)
    assert (printed.code, printed.out.split(":")[0]) == (code, word.upper())
    document = verdict("gate", log, "--json").json
    assert (document["decision"], document["exit_code"]) == (word, code)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"PK\x03\x04 cut short", "truncated or damaged"),
        (b'{"version": 2, "status": "succ', "truncated or damaged"),
        (b'{"name": "a package"}', "not an Inspect log"),
        (b"question,answer\n", "not an Inspect log"),
    ],
)
def test_a_file_that_is_no_log_gives_one_line_and_exit_2(verdict, tmp_path, content, cause):
    path = tmp_path / "log.eval"
    if content is not None:
        path.write_bytes(content)
    printed = verdict("gate", path)
    assert (printed.code, printed.out, printed.err.count("\n")) == (2, "", 1)
    assert cause in printed.err
    assert verdict("gate", path, "--json").json["decision"] == "indeterminate"


@pytest.mark.parametrize("flags", [["--min-pass-rate", "90"], ["--min-pass-rate", "nan"], ["--nonsense"]])
def test_bad_usage_exits_2_with_a_json_document(verdict, tmp_path, flags):
    printed = verdict("gate", write_log(tmp_path / "log.json", ["C"]), "--json", *flags)
    assert (printed.code, printed.json["exit_code"]) == (2, 2)


@pytest.mark.parametrize("arguments", [["gate", "log.json"], ["import", "log.json", "-o", "report"], ["--help"]])
def test_reading_evidence_loads_no_heavy_library(tmp_path, arguments):
    write_log(tmp_path / "log.json", ["C"])
    program = (
        "import json, sys; from inspect_verdict.cli.entry import execute; "
        f"assert execute({arguments}) == 0; print(json.dumps(list(sys.modules)))"
    )
    printed = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, check=True).stdout
    assert not {"inspect_ai", "datasets", "scipy.stats"} & set(json.loads(printed.splitlines()[-1]))
