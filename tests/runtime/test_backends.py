"""Model judges through Inspect's OpenAI-compatible provider, against a server on the loopback interface."""

import json
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import get_model

from inspect_verdict import AcceptancePolicy, Report, judges
from inspect_verdict.runtime.backends import fresh_calls
from inspect_verdict.runtime.scorers.adapter import as_scorer
from tests.support import answers, counts, evaluate, result


class Provider(BaseHTTPRequestHandler):
    """Behaves as the judged answer names."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        act = re.search(r"act:(\w+)", request["messages"][-1]["content"])[1]
        self.server.requests.append(request)
        self.server.calls[act] += 1
        if act == "stall":
            self.connection.settimeout(30)
            if not self.connection.recv(1):
                self.server.hung_up.set()
        elif act == "always_busy" or (act == "busy" and self.server.calls[act] == 1):
            self.send(429, json.dumps({"error": {"message": "Slow down."}}))
        elif act == "html":
            self.send(200, "<html>Bad gateway</html>")
        else:
            verdict = json.dumps({"reasoning": "Checked.", "verdict": "fail" if act == "wrong" else "pass"})
            message = {"role": "assistant", "content": "Yes! \x1b[31m%%" if act == "babble" else verdict}
            choice = {"index": 0, "message": message, "finish_reason": "length" if act == "cut" else "stop"}
            usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
            self.send(200, json.dumps({"id": "1", "model": "judge", "choices": [choice], "usage": usage}))

    def send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.requests, server.calls, server.hung_up = [], Counter(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def grade(server, folder, acts, *members, **options):
    samples = [Sample(f"Why act:{act}?", target="So.", id=act, metadata={"context": "So."}) for act in acts]
    task = Task(samples, solver=answers({act: f"act:{act}" for act in acts}), scorer=[as_scorer(m) for m in members])
    url = f"http://127.0.0.1:{server.server_port}/v1"
    grader = get_model("openai-api/loopback/judge", base_url=url, api_key="none", memoize=False)
    return read_eval_log(
        evaluate(task, folder, model_roles={"grader": grader}, **options).location, resolve_attachments=True
    )


def test_only_a_whole_readable_reply_is_measured_and_every_request_is_logged(server, tmp_path):
    members = [judges.correctness(), judges.rubric("Is true."), judges.faithfulness(), judges.hallucination()]
    members.append(judges.context_relevance(max_tokens=99))
    log = grade(server, tmp_path, ["right", "wrong", "busy", "babble", "html", "cut"], *members)
    decision = AcceptancePolicy(min_pass_rate=0).evaluate(Report.load(log.location))
    assert [counts(decision, member.description.name) for member in members] == [(2, 1, 3)] * 5
    assert decision.decision == "indeterminate"
    samples = {sample.id: sample for sample in log.samples}
    assert "token limit" in samples["cut"].scores["rubric"].explanation
    assert "Yes!" in json.dumps(samples["babble"].scores["rubric"].metadata)
    for sample in log.samples:
        calls = [event for event in sample.events if event.event == "model" and event.role == "grader"]
        assert len(calls) >= 5
        assert all(f"act:{sample.id}" in call.input[-1].text for call in calls)
    assert samples["right"].role_usage["grader"].total_tokens == 50
    assert all("verdict" in sent["response_format"]["json_schema"]["schema"]["required"] for sent in server.requests)
    assert 99 in [sent.get("max_tokens") for sent in server.requests]


def test_a_timeout_ends_a_stalled_call_and_endless_rate_limits(server, tmp_path):
    log = grade(server, tmp_path, ["stall", "always_busy"], judges.correctness(timeout=2))
    assert [(sample.error, result(sample.scores["correctness"])) for sample in log.samples] == [(None, "error")] * 2
    assert server.hung_up.wait(10)


def test_fresh_calls_bypass_the_cache(server, tmp_path, monkeypatch):
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
    for _ in range(2):
        grade(server, tmp_path, ["right"], judges.correctness(structured=False), cache=True)
    assert server.calls["right"] == 1
    with fresh_calls():
        grade(server, tmp_path, ["right"], judges.correctness(structured=False), cache=True)
    assert server.calls["right"] == 2
    assert "response_format" not in server.requests[0]
