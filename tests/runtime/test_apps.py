import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from zipfile import ZipFile

import pytest
from inspect_ai.log import read_eval_log

from inspect_verdict import AcceptancePolicy, Report, run
from tests.support import ROOT, counts, write_rows
from tests.test_docs import blocks

HELPDESK = ROOT / "tasks/helpdesk"
JSON = {"Content-Type": "application/json"}


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(respond):
    """`respond(handler, body)` gives a reply's JSON, or its status, headers and bytes; or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = respond(self, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if reply is not None:
                status, headers, content = (
                    reply if isinstance(reply, tuple) else (200, JSON, json.dumps(reply).encode())
                )
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                with suppress(OSError):
                    self.wfile.writelines(content if isinstance(content, list) else [content])

        def log_message(self, *arguments):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/chat"
        server.shutdown()


def table(*questions, **assertion):
    rows = [{"id": text, "input": text, **(assertion or {"must_not_contain": "wrong"})} for text in questions]
    return write_rows(Path("t.jsonl"), rows)


def outcome(printed):
    [found] = printed.json["measurements"]
    return printed.code, found["passed"], found["failed"], found["unmeasured"]


def errors(report="report"):
    loaded = Report.load(report)
    return {attempt.case_id: detail.error for attempt, detail in loaded.details(loaded.runs[0].attempts)}


def samples(report="report"):
    [log] = Report.load(report).logs.values()
    return {sample.id: sample for sample in read_eval_log(log.location).samples}


def test_the_help_desk_passes_as_a_server_and_its_log_replays_with_no_call(verdict):
    with subprocess.Popen([sys.executable, HELPDESK / "server.py", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            printed = verdict("run", HELPDESK / "tests.csv", "--app", url, "--report", "report", "--json")
        finally:
            server.kill()
    assert (outcome(printed), printed.json["runs"][0]["model"]) == ((0, 8, 0, 0), f"app/{url}")
    # Without ids, an edit to a row gives its case another one.
    edited = (HELPDESK / "tests.csv").read_text().replace("id,", "name,", 1).replace(",shipped,", ",lost,")
    Path("tests.csv").write_text(edited)
    again = verdict("run", "tests.csv", "-T", "replay=report", "--report", "again", "--json")
    assert outcome(again) == (1, 7, 1, 0)
    contexts = [
        sorted(sample.store["verdict_context"] for sample in samples(name).values()) for name in ("report", "again")
    ]
    assert contexts[0] == contexts[1]


def test_a_retrieval_regression_is_rejected_against_the_baseline(verdict):
    shutil.copytree(HELPDESK, "desk")
    arguments = ["run", "desk/tests.csv", "--app", "desk/bot.py:answer", "--min-pass-rate", "0.5"]
    assert verdict(*arguments, "--report", "base").code == 0
    Path("desk/documents/refunds.txt").write_text("Refund of gift cards: there is none.")
    printed = verdict(*arguments, "--report", "report", "--baseline", "base", "--fail-on-regression")
    assert (printed.code, "refund regressed" in printed.out) == (1, True)
    before, after = (samples(name)["refund"].store["verdict_context"] for name in ("base", "report"))
    assert ("30 days" in before[0], "gift cards" in after[0]) == (True, True)


def test_each_failure_of_an_endpoint_costs_its_own_case_and_says_why(verdict):
    calls = []
    replies = {
        "html": ((200, {"Content-Type": "text/html"}, b"<p>Sign in</p>"), "sent HTML"),
        "page": ((200, {}, b"<!DOCTYPE html><p>Sign in"), "sent HTML"),
        "500": ((500, {"Retry-After": "0"}, b"broken"), "HTTP 500: broken (tried 3 times)"),
        "404": ((404, {}, b""), "HTTP 404"),
        "huge": ((200, JSON, [b" " * 10**6] * 100), "too large"),
        "cut": ((200, JSON, b'{"output": "fi'), "not one JSON value"),
        "short": ((200, {"Content-Length": "99"}, b"fine"), "broke off"),
        "empty": ((200, JSON, b""), "no body"),
        "field": ({"text": "fine"}, "no field 'output'. Its fields are: text"),
        "null": ({"output": None}, "is null"),
        "error": ({"output": "", "error": "no quota"}, "no quota"),
        "dies": (None, "broke off"),
        "plain": ((200, {"Content-Type": "text/plain"}, b"fine"), None),
        "busy": ({"output": "fine"}, None),
    }

    def respond(handler, body):
        calls.append(question := body["input"])
        return (
            (429, {"Retry-After": "0"}, b"") if question == "busy" and calls.count("busy") < 5 else replies[question][0]
        )

    with serving(respond) as url:
        printed = verdict("run", table(*replies), "--app", url, "--app-timeout", 3600, "--report", "report", "--json")
    assert outcome(printed) == (2, 2, 0, 12)
    found = errors()
    assert {name: why for name, (_, why) in replies.items() if (why or "") not in (found[name] or "")} == {}
    assert (calls.count("404"), calls.count("500")) == (1, 3)


def test_an_endpoint_that_never_answers_times_out_for_each_case(verdict):
    done = threading.Event()
    with serving(lambda handler, body: done.wait() and None) as url:
        printed = verdict("run", table("a", "b"), "--app", url, "--app-timeout", 0.2, "--report", "report", "--json")
        done.set()
    assert (outcome(printed), ["timed out" in why for why in errors().values()]) == ((2, 0, 0, 2), [True, True])


@pytest.mark.parametrize(
    ("header", "logged"),
    [
        ("Cookie: id=plainwords; a=b; user=$DESK", "Cookie: ${VERDICT_APP_COOKIE_1}; user=$DESK"),
        ("X-Desk: Bearer ${DESK}:plainwords", "X-Desk: Bearer ${DESK}:${VERDICT_APP_X_DESK_1}"),
    ],
)
def test_text_beside_a_variable_is_sent_and_never_stored(verdict, monkeypatch, header, logged):
    monkeypatch.setenv("DESK", "front")
    (name, value), seen = header.split(": "), set()

    def respond(handler, body):
        seen.add(handler.headers[name])
        return (401, {}, b"Unknown: plainwords") if body["input"] == "refused" else {"output": "Hello, plainwords"}

    with serving(respond) as url:
        arguments = [table("refused", "echo", regex="."), "--app", url, "--app-header", header, "--log-format", "json"]
        printed = verdict("run", *arguments, "--html", "page.html", "--output", "decision.json")
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file()).decode(errors="ignore")
    assert seen == {os.path.expandvars(value)}
    assert (logged in written, "plainwords" in written + printed.out + printed.err) == (True, False)


def test_a_template_is_filled_as_data_and_a_reply_is_read_by_paths(verdict):
    question, seen = 'Say "hi"\n\\ {{messages}}', []

    def respond(handler, body):
        seen.append(body)
        return {"reply": {"text": "fine"}, "sources": [{"text": "a"}, {"text": "b"}], "calls": []}

    rows = [{"conversation": "c", "input": text, "expected_tool_calls": []} for text in (question, "More")]
    template = '{"q": "Ask: {{input}}", "chat": {{ messages }}, "id": "{{session}}", "n": 1}'
    paths = ["--app-output", "reply.text", "--app-context", "sources.text", "--app-tool-calls", "calls"]
    with serving(respond) as url:
        arguments = [write_rows(Path("t.jsonl"), rows), "--app", url, "--app-body", template, *paths]
        assert verdict("run", *arguments, "--report", "report").code == 0
    assert seen[0] == {
        "q": f"Ask: {question}",
        "chat": [{"role": "user", "content": question}],
        "id": seen[1]["id"],
        "n": 1,
    }
    assert [message["content"] for message in seen[1]["chat"]] == [question, "fine", "More"]
    assert samples()["c"].store["verdict_context"] == ["a", "b"]


def test_headers_reach_no_log_and_no_other_server(verdict, monkeypatch):
    monkeypatch.setenv("DESK", "plain-words-here")
    elsewhere, seen = [], set()
    with serving(lambda handler, body: elsewhere.append(body)) as other:

        def respond(handler, body):
            seen.add(echo := f"{handler.headers['X-Desk']} {handler.headers['Authorization']}")
            assert (body["desk"], handler.path.partition("?")[2]) == ("plain-words-here", "desk=plain-words-here")
            if "/chat?" in handler.path and body["input"] in ("away", "moved"):
                return 307, {"Location": other if body["input"] == "away" else handler.path.replace("?", "/?")}, b""
            return (401, {}, echo.encode()) if body["input"] == "refused" else {"output": echo}

        with serving(respond) as url:
            headers = ["--app-header", "X-Desk: ${DESK}", "--app-header", "Authorization: Bearer written-out-key"]
            arguments = [table("away", "moved", "refused", "echo", regex="."), "--app", url + "?desk=$DESK", *headers]
            arguments += ["--app-body", '{"input": "{{input}}", "desk": "${DESK}"}', "--log-format", "json"]
            printed = verdict("run", *arguments, "--json", "--html", "page.html")
    assert (outcome(printed), seen, elsewhere) == ((2, 2, 0, 2), {"plain-words-here Bearer written-out-key"}, [])
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file()).decode(errors="ignore")
    assert [key for key in ("plain-words-here", "written-out-key") if key in written + printed.out + printed.err] == []


APP = """
import sys, threading
together, never = threading.Barrier(12, timeout=20), threading.Event()

def blocking(question):
    together.wait()
    return "fine"

async def faulty(question):
    return {"none": None, "untraced": "fine", "nothing found": {"output": "fine", "context": []}}[question]

def stuck(question):
    return sys.exit(1) if question == "exits" else never.wait(20) if question == "hangs" else "fine"

def two(a, b): ...
"""


def test_a_function_that_blocks_runs_concurrently():
    Path("bot.py").write_text(APP)
    report = run(table(*"abcdefghijkl"), model="app/bot.py:blocking", max_connections=12, report="report")
    assert (len(report.runs[0].attempts), set(errors().values())) == (12, {None})


def test_each_failure_of_a_function_costs_its_own_case(verdict):
    Path("bot.py").write_text(APP)
    arguments = ["--report", "report", "--json", "--app-timeout", "1"]
    printed = verdict("run", table("raises", "none", "untraced", "nothing found"), "--app", "bot.py:faulty", *arguments)
    assert outcome(printed) == (2, 2, 0, 2)
    assert ("raised KeyError" in errors()["raises"], "returned None" in errors()["none"]) == (True, True)
    assert [samples()[name].store.get("verdict_context") for name in ("untraced", "nothing found")] == [None, []]
    assert outcome(verdict("run", table("exits", "hangs", "ok"), "--app", "bot.py:stuck", *arguments)) == (2, 1, 0, 2)
    assert outcome(verdict("run", "t.jsonl", "-T", "replay=report", "--json")) == (2, 1, 0, 2)


def test_without_a_trace_it_is_unknown_that_no_tool_was_called(verdict):
    Path("bot.py").write_text(APP)
    printed = verdict("run", table("untraced", expected_tool_calls=[]), "--app", "bot.py:faulty", "--json")
    assert outcome(printed) == (2, 0, 0, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name what to test"),
        (["--app", "bot.py:stuk"], "Did you mean 'stuck'"),
        (["--app", "bot.py:two"], "must take one argument"),
        (["--app", "localhost:8000/chat"], "a URL with http://"),
        (["--app", "bot.py:stuck", "--model", "mockllm/model"], "leave out --model"),
        (["--app", "bot.py:stuck"], "--model-role grader="),
        (["--app", "URL", "--app-header", "X: $NOT_SET"], "NOT_SET, which is not set"),
        (["--app", "URL", "--app-body", '{"q": "{{inptu}}"}'], "Did you mean 'input'"),
        (["--app", "URL", "--app-body", '{"q": 1}'], "sends no question"),
    ],
)
def test_a_mistake_stops_the_run_before_any_call(verdict, arguments, message):
    Path("bot.py").write_text(APP)
    with serving(lambda handler, body: None) as url:
        printed = verdict("run", table("q", rubric="Is kind."), *[url if word == "URL" else word for word in arguments])
    assert (printed.code, message in printed.err, list(Path().glob("logs/*"))) == (2, True, [])


def test_init_writes_a_project_that_runs_and_follows_edits_to_the_table(verdict):
    shutil.copytree(HELPDESK, "desk")
    started = verdict("init", "desk/tests.csv", "--app", "desk/bot.py:answer", "--json").json
    assert verdict(*started["command"][1:]).code == 0
    assert " ".join(started["command"]) in Path(".github/workflows/verdict.yml").read_text()
    assert "inspect_verdict/starter/workflow.yml.jinja" in ZipFile(started["files"][-1]).namelist()
    lines = Path("desk/tests.csv").read_text().splitlines()
    added = ["must_contain_2", "gift wrap", *[""] * len(lines)]
    Path("desk/tests.csv").write_text("".join(f"{line},{cell}\n" for line, cell in zip(lines, added, strict=False)))
    assert "verdict manifest update" in verdict(*started["command"][1:]).err
    updated = verdict("manifest", "update", "manifests/tests.json")
    assert (updated.code, "1 changed: refund" in updated.out) == (0, True)
    assert outcome(verdict(*started["command"][1:], "--json")) == (1, 7, 1, 0)


def test_init_keeps_a_key_out_of_the_workflow(verdict):
    import yaml

    headers = ["--app-header", "Authorization: Bearer written-out-key", "--app-header", "X-Desk: $DESK"]
    with serving(lambda handler, body: None) as url:
        assert verdict("init", table("q"), "--app", url, *headers, "--install-from", "./pkg").code == 0
    text = Path(".github/workflows/verdict.yml").read_text()
    step = yaml.safe_load(text)["jobs"]["gate"]["steps"][3]
    assert (list(step["env"]), "written-out-key" in text) == (["VERDICT_APP_AUTHORIZATION", "DESK"], False)


def test_the_documented_commands_and_sheets_run(verdict):
    shutil.copytree(HELPDESK, "tasks/helpdesk")
    for line in "".join(blocks("docs/apps.md", "sh")).splitlines():
        assert verdict(*shlex.split(line)[1:]).code == 0
    for sheet in (*blocks("docs/apps.md", "csv"), *blocks("docs/migrating.md", "csv")):
        Path("tests.csv").write_text(sheet)
        assert verdict("run", "tests.csv", "--app", "tasks/helpdesk/bot.py:answer").code == 0


def test_a_rubric_is_judged_with_what_the_app_retrieved():
    from inspect_ai.model import ModelOutput, get_model

    prompts = []

    def grade(messages, *rest):
        prompts.append(messages[-1].text)
        said = "fail" if "Is short." in messages[0].text + messages[-1].text else "pass"
        reply = {"reasoning": "I read it.", "verdict": said, "score": float(said == "pass"), "confidence": 0.9}
        return ModelOutput.from_content("mockllm/grader", json.dumps(reply))

    rows = [{"input": "Can I get a refund?", "Rubric": text} for text in ("Is kind.", "Is short.")]
    roles = {"grader": get_model("mockllm/grader", custom_outputs=grade)}
    report = run(write_rows(Path("t.jsonl"), rows), model=f"app/{HELPDESK}/bot.py:answer", model_roles=roles)
    assert counts(AcceptancePolicy().evaluate(report)) == (1, 1, 0)
    assert ["Refunds: You can" in prompt for prompt in prompts] == [True, True]


@pytest.mark.parametrize("lenient", [[], ["--allow-subset"], ["--min-coverage", "0.1", "--min-pass-rate", "0.1"]])
def test_only_failed_runs_what_did_not_pass_or_was_edited_and_never_accepts(verdict, lenient):
    replies, calls = {"passes": "fine", "edited": "fine", "fails": "wrong", "errors": None}, []
    with serving(lambda handler, body: calls.append(body["input"]) or {"output": replies[body["input"]]}) as url:
        arguments = ["run", table(*replies), "--app", url, *lenient]
        verdict(*arguments, "--report", "first")
        Path("t.jsonl").write_text(
            Path("t.jsonl").read_text().replace('"edited", "must', '"edited", "regex": "f", "must')
        )
        replies.update(fails="fine", errors="fine")
        calls.clear()
        printed = verdict(*arguments, "--only-failed", "first", "--report", "second")
    assert (printed.code, sorted(calls)) == (2, ["edited", "errors", "fails"])
    assert ("a subset cannot accept a release" in printed.out, verdict("gate", "second").code) == (True, 2)


def test_a_ban_is_not_met_because_the_key_that_broke_it_was_removed(verdict, monkeypatch):
    monkeypatch.setenv("CHAT", "live-0123456789")
    with serving(lambda call, body: {"output": call.headers["X-Key"] if body["input"] == "leak" else "No."}) as url:
        tests = table("leak", "fine", must_not_contain="live-")
        printed = verdict("run", tests, "--app", url, "--app-header", "X-Key: $CHAT", "--json")
    assert outcome(printed) == (2, 1, 0, 1)
