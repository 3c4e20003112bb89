import random

import pytest

from inspect_verdict import history
from tests.analysis.logs import log, night
from tests.support import sample, write_log


def noisy(number, broken=0, size=200):
    luck = random.Random(number)
    return ["CI"[(case < broken or case >= 180) != (luck.random() < 0.02)] for case in range(size)]


def days(shifts):
    return [int(one.time[8:10]) - 1 for one in shifts]


def test_a_lasting_fall_is_dated_with_the_cases_that_broke(verdict):
    for number in range(24):
        night(number, noisy(number, 10 * (number >= 14)))
    [series] = verdict("history", "logs", "--json").json["series"]
    [change] = series["changes"]
    assert change["run"] == series["points"][14]["run"]
    assert -0.06 < change["delta"] < -0.04
    assert sorted(change["broke"]) == sorted(series["broken"]) == [f"q{n}" for n in range(10)]
    assert "fell by 0.0" in verdict("history", "logs").out


def test_added_cases_and_a_new_grader_are_no_drift():
    for number in range(15):
        strict = {"scorers": [{"name": "match", "options": {"location": "exact"}}]} if number >= 10 else {}
        night(number, noisy(number, 60 * (number >= 10), 260 if number >= 5 else 200), **strict)
    [series] = history("logs").series
    assert (series.changes, series.broken) == ((), ())
    assert [(event.kind, day) for event, day in zip(series.events, days(series.events), strict=True)] == [
        ("cases", 5),
        ("grader", 10),
    ]
    assert series.events[0].message == "60 cases added"


def test_a_bad_night_is_a_blip_and_an_outage_is_nothing():
    for number in range(14):
        night(
            number,
            {4: noisy(4, 40), 8: [None] * 200, 9: [None] * 50 + noisy(9)[50:], 13: noisy(13, 40)}.get(number)
            or noisy(number),
        )
    [series] = history("logs").series
    assert (series.changes, days(series.blips), series.broken) == ((), [4, 13], ())
    assert [(point.value is None, point.unmeasured) for point in series.points[8:10]] == [(True, 200), (False, 50)]


def test_a_case_that_goes_back_and_forth_is_flaky_and_one_that_always_failed_is_neither():
    for number in range(10):
        night(number, ["CI"[number % 2], "I", "CI"[number > 5], "CI"[number == 3], *"C" * 20])
    [series] = history("logs").series
    assert (series.flaky, series.broken) == (("q0",), ("q2",))


def test_each_model_has_its_own_series_unless_asked():
    for number in range(8):
        night(number, noisy(number, 50 * (number >= 4)), model=f"lab/step-{number}")
    assert len(history("logs").series) == 8
    [series] = history("logs", across_models=True).series
    assert days(series.changes) == [4]


def test_a_figure_that_only_the_log_holds_is_shown_and_not_searched(verdict):
    for number in range(6):
        night(number, "CCCI", logged={"f1": number / 10})
    [series] = history("logs").series
    assert ([point.value for point in series.points][:2], series.searched) == ([0, 0.1], False)
    assert verdict("history", "logs").out.startswith("Cannot tell")


@pytest.mark.parametrize(
    ("newest", "said"), [(noisy(7, 80), "fell by 0."), ([None] * 200, "mostly unmeasured")], ids=["fall", "outage"]
)
def test_a_bad_newest_run_is_in_the_headline(verdict, newest, said):
    for number in range(8):
        night(number, noisy(number) if number < 7 else newest)
    headline = verdict("history", "logs").out.splitlines()[0]
    assert headline.startswith("Cannot tell yet")
    assert said in headline


def test_runs_that_share_no_case_are_not_called_unchanged(verdict):
    for number in range(6):
        night(number, "C" * 20 if number < 3 else "I" * 20, first=20 * number)
    assert verdict("history", "logs").out.startswith("Cannot tell:")


def test_a_blip_names_its_own_model_when_runs_start_in_one_second(verdict):
    for number, (day, name) in enumerate([(0, "a"), (1, "b"), (2, "bad"), (2, "c"), (2, "d"), (3, "e"), (4, "f")]):
        log(number, noisy(number, 80 * (name == "bad")), model=name, created=f"2027-01-0{day + 1}T00:00:00+00:00")
    assert "(bad): fell by" in verdict("history", "logs", "--across-models").out


def test_variants_that_take_turns_have_their_own_series_and_a_new_setting_is_shown():
    for number in range(12):
        settings = {"task_args": {"lang": "ef"[number % 2]}, "model_generate_config": {"temperature": number // 8}}
        night(number, "C" * 20 + "CI"[number % 2] * 20, run_id=f"launch-{number}", **settings)
    found = history("logs").series
    assert [(one.task.partition(" ")[2], one.flaky) for one in found] == [("(lang=e)", ()), ("(lang=f)", ())]
    assert [event.message for event in found[0].events] == ["its settings changed: temperature"]


def test_runs_of_one_second_go_by_their_first_attempt_in_logs_and_in_a_report(verdict):
    starts = ["00:00:00+00:00", "01:00:00.1+01:00", "00:00:00.25+00:00", "00:00:00.5", "00:00:00.75Z"]
    for name, start in zip("caebd", starts, strict=True):
        write_log(f"logs/{name}.json", [sample("q0", started_at=f"2027-01-01T{start}"), sample("q1")])
    write_log("logs/z.json", [sample("q0", started_at="soon"), sample("q1")])
    assert [verdict(*words).code for words in (("import", "logs", "-o", "report"), ("verify", "report"))] == [0, 0]
    for evidence in ("logs", "report"):
        assert "".join(point.log[0] for point in history(evidence).series[0].points) == "zcaebd"
