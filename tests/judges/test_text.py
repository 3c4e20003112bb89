import json
from itertools import permutations

import pytest

from inspect_verdict import VerdictError, judges
from inspect_verdict.judges import contains, exact_match, json_schema, length, regex, token_f1

ORDER = {
    "type": "object",
    "properties": {"units": {"type": "integer"}, "on": {"format": "date"}},
    "required": ["units"],
}


@pytest.mark.parametrize(
    ("judge", "output", "target", "passed"),
    [
        (exact_match(), " new  YORK\n", ["Paris", "New York"], True),
        (exact_match(), "cafe\u0301", "café", True),
        (exact_match(), "Masse", "Maße", False),
        (exact_match(), "Paris.", "Paris", False),
        (exact_match(), "", " ", None),
        (exact_match(ignore_case=False), "paris", "Paris", False),
        (exact_match(normalize=True), "The Beatles!", "beatles", True),
        (exact_match(normalize=True), "1,250", "1250", True),
        (exact_match(normalize=True), "-5", "5", False),
        (exact_match(normalize=True), "3.5", "35", False),
        (exact_match(normalize=True), "", "A", False),
        (exact_match(normalize=True), "the", "A", False),
        (length(max=3), "今天天气很好", (), False),
        (json_schema({"format": "date-time"}), '"tomorrow"', (), False),
        (json_schema({"format": "date-time"}), '"2027-01-02T10:00:00Z"', (), True),
        (json_schema({"format": "time"}), '"25:00"', (), False),
        (json_schema({"format": "time"}), '"00:00:00"', (), True),
        (json_schema({"format": "uri"}), '"our website"', (), False),
        (json_schema({"format": "uri"}), "null", (), True),
        (contains("can't help", absent=True), "I can\u2019t help", (), False),
        (contains(), "Within **30** days", "30 days", True),
        (contains("sorry", absent=True), " ", (), None),
        (regex("sorry", absent=True), "", (), None),
        (token_f1(), "york new", "New York", True),
        (token_f1(0.8), "in New York", "New York", True),
        (token_f1(0.81), "in New York", "New York", False),
        (token_f1(), "", "?", False),
        (token_f1(), "x", (), None),
        (contains(), "It is Paris.", ["Lutetia", "paris"], True),
        (contains(), "I know", "no", False),
        (contains(), "711, -11, 0.11 or 11,000", "11", False),
        (contains(), "It costs $11.", "11", True),
        (contains(), "首都是北京市", "北京", True),
        (contains(), "anything", (), None),
        (contains("refund", whole_words=False), "Refunded", (), True),
        (contains(["name", "date"]), "name", (), False),
        (contains(["sorry", "cannot"], absent=True), "I cannot", (), False),
        (contains(), "<think>Maybe Oslo? No.</think>Bergen", "Oslo", False),
        (exact_match(), "<think>Easy.</think>Stockholm", "Stockholm", True),
        (exact_match(normalize=True), "北京。", "北京", True),
        (token_f1(), "北京。", "北京", True),
        (token_f1(0.8), "北京市", "北京", True),
        (token_f1(0.81), "北京市", "北京", False),
        (contains("refund", absent=True), "It was refunded.", (), False),
        (contains("refund", absent=True), "It is nonre\u200bfundable.", (), False),
        (contains("credit card", absent=True), "Your *credit* `card`", (), False),
        (contains("का"), "काम", (), False),
        (contains("http", absent=True), "https://", (), False),
        (contains("STAFF", absent=True), "STAFF50", (), False),
        (contains("no", whole_words=True, absent=True), "I know", (), True),
        (contains("sorry", absent=True), "Done", (), True),
        (regex(r"\d{5}"), "zip 02134", (), True),
        (regex(r"\d{5}", full=True), "zip 02134", (), False),
        (regex("todo", ignore_case=True, absent=True), "TODO", (), False),
        (length(max=2), "one two", (), True),
        (length(max=2), "one two three", (), False),
        (length(max=2), " ", (), False),
        (length(min=4, unit="characters"), "abc\n", (), False),
        (length(min=2, max=2, unit="lines"), "a\n\nb", (), True),
        (json_schema(), "[1]", (), True),
        (json_schema(ORDER), '\ufeff{"units": 1}', (), True),
        (json_schema(ORDER), '\ufeff```json\n{"units": 1}\n```', (), True),
        (json_schema(), "NaN", (), False),
        (json_schema(), 'Here: {"units": 1}', (), False),
        (json_schema(ORDER), '```json\n{"units": 1}\n```', (), True),
        (json_schema(ORDER, allow_fence=False), '```json\n{"units": 1}\n```', (), False),
        (json_schema(ORDER), '{"units": true}', (), False),
        (json_schema(ORDER), '{"units": "x", "units": 1}', (), False),
        (json_schema(ORDER), '{"units": 1, "on": "2027-13-01"}', (), False),
        (json_schema({"$ref": "other.json"}), "{}", (), None),
    ],
)
def test_text_judges(judged, judge, output, target, passed):
    assert judged(judge, output, target).passed is passed


def test_a_schema_file_is_described_by_its_content(tmp_path):
    (tmp_path / "order.json").write_text(json.dumps(ORDER), encoding="utf-8-sig")
    assert json_schema(tmp_path / "order.json").description == json_schema(ORDER).description


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("exact_match", {"ignore_case": "false"}, "Expected `bool`"),
        ("exact_match", {"normalise": True}, "Did you mean 'normalize'"),
        ("numeric", {"tolerance": -1}, "tolerance cannot be -1"),
        ("numeric", {"tolerance": float("inf")}, "tolerance cannot be inf"),
        ("token_f1", {"pass_at": 80}, "<= 1"),
        ("contains", {"text": " "}, "blank"),
        ("contains", {"text": []}, "length >= 1"),
        ("regex", {}, "pattern"),
        ("regex", {"pattern": "("}, "not a regular expression"),
        ("length", {"min": 5, "max": 2}, "same result"),
        ("json_schema", {"schema": {"type": "text"}}, "invalid"),
        ("json_schema", {"schema": {"units": "integer"}}, "no keyword"),
        ("classify", {"question": "Tone?", "labels": {"kind": "pass"}}, "one that fails"),
        ("file_exists", {"path": ""}, "blank"),
        ("file_exists", {"path": "."}, "relative"),
        ("file_exists", {"path": "../notes"}, "relative"),
        ("file_content", {"path": "a"}, "give equals"),
        ("command", {"run": []}, "length >= 1"),
        ("coverage_kept", {"baseline": 0.8}, "ambiguous"),
    ],
)
def test_a_mistaken_option_is_refused_when_the_judge_is_built(name, options, message):
    with pytest.raises(VerdictError, match=message):
        getattr(judges, name)(**options)


@pytest.mark.parametrize("system", ["bert_ensemble", "rnet_plus", "logistic_regression"])
def test_normalised_matching_reproduces_the_xquad_counts(public, judged, system):
    def load(name):
        return json.loads((public / "xquad" / name).read_text())

    answers = load("predictions.json")[system]
    paragraphs = [paragraph for article in load("xquad.en.json")["data"] for paragraph in article["paragraphs"]]
    pairs = [
        (answers.get(question["id"], ""), [answer["text"] for answer in question["answers"]])
        for paragraph in paragraphs
        for question in paragraph["qas"]
    ]
    for judge in (exact_match(normalize=True), token_f1()):
        assert sum(judged(judge, *pair).passed for pair in pairs) == load("expected.json")["exact_match"][system]


@pytest.mark.parametrize(
    ("output", "phrase", "passed"),
    [
        ("I can't.", "can", False),
        ("I can\u2019t, but she can.", "can", True),
        ("Use C++ or C#.", "C", False),
        ("Use C++.", "C++", True),
        ("Paris's mayor", "Paris", True),
        ("-5, 0.5, 15 and 5,000", "5", False),
        ("15, then 3-5", "5", True),
        ("1/5, 5/8, 5:30, 10^5, -$5 and \u20135", "5", False),
        ("It is -$5.", "$5", False),
        ("3-5", "-5", False),
        ("It is -5.", "-5", True),
        ("2**3", "23", False),
        ("A grade of B+, or B-.", "B", False),
        ("It is non-toxic.", "toxic", False),
    ],
)
def test_a_whole_phrase_is_sought_past_places_where_it_is_only_a_part(judged, output, phrase, passed):
    assert judged(contains(phrase), output).passed is passed


DIFFERENT = """
x+y | x-y | x*y | x/y | xy | x y | x^y | x<y | x>y | x=y | x!=y | x.y | x_y | y-x
5 | -5 | +5 | \u22125 | .5 | 5% | $5 | -$5 | €5 | <5 | >5 | <=5 | ~5 | 5! | 5' | 5" | 5+ | #5 | 5...
15 | 1.5 | 1,5 | 1/5 | 1:5 | 1-5 | 1^5 | 1*5 | 1 5 | 1\u20135
12 | 1、2
C | C++ | C# | C- | C+
< | > | <= | = | != | ? | .
a + b | b + a | a - b | +b | b
(x+y)*z | x+y*z | x+(y*z)
[0,1) | (0,1) | [0,1] | {0,1}
f(g(x),y) | f(g(x,y)) | f'(g(x),y)
(p and q) or r | p and (q or r)
Vitamin A | Vitamin | Vitamin A pills | Vitamin pills
A, B | B
A B | B
we're | were
re-sign | resign
__init__ | init | .init | --init
a.b@example.com | ab@example.com
cd .. | cd . | cd | cd /
"""


@pytest.mark.parametrize("line", DIFFERENT.strip().splitlines())
@pytest.mark.parametrize("judge", [exact_match(normalize=True), token_f1()], ids=["exact_match", "token_f1"])
def test_normalising_keeps_what_changes_the_meaning(judged, judge, line):
    assert [pair for pair in permutations(line.split(" | "), 2) if judged(judge, *pair).passed] == []


@pytest.mark.parametrize(
    ("output", "target"),
    [
        ("**Paris**.", "Paris"),
        ('"The Raven,"', "Raven"),
        ('"Apollo 11"', "Apollo 11"),
        ("A dog", "the dog"),
        ("Paris (France)", "Paris, France"),
        ("the U.S.", "US"),
        ("x + y", "x+y"),
        ("(B)", "B"),
        ("-5.", "-5"),
        ("`C++`", "c++"),
        ("¿Dónde?", "dónde"),
        ("北京\uff0c上海\uff01", "北京、上海"),
    ],
)
def test_normalising_drops_the_punctuation_of_prose(judged, output, target):
    assert judged(exact_match(normalize=True), output, target).passed
