from tests.support import sample, write_log


def test_show_prints_a_cases_input_answer_judgments_and_every_attempt(verdict, tmp_path):
    logged = sample(
        "a",
        {"value": "I", "explanation": "It says no."},
        output={"completion": "no"},
        error_retries=[{"message": "Timeout with key sk-0123456789abcdefghij"}],
        model_usage={"mockllm/model": {"input_tokens": 3}},
    )
    printed = verdict("show", write_log(tmp_path / "log.json", [logged]), "--case", "a").out
    order = ["question a", "attempt 1 of 2", "Timeout with key [redacted]", "attempt 2 of 2", "match: I", "It says no."]
    assert [printed.index(text) for text in order] == sorted(printed.index(text) for text in order)
    assert "mockllm/model: 3 input tokens" in printed


def test_show_offers_the_nearest_case(verdict, tmp_path):
    printed = verdict("show", write_log(tmp_path / "log.json", [sample("refund-1")]), "--case", "refund1")
    assert (printed.code, "Did you mean 'refund-1'?" in printed.err) == (2, True)
