"""What a manifest refuses to freeze."""

from collections.abc import Hashable, Mapping, Sequence

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.cases.case import Case


def refuse_leaks(splits: Mapping[str, Sequence[Case]]) -> None:
    ids: dict[str, str] = {}
    owners: dict[Hashable, tuple[str, str]] = {}
    for split, cases in splits.items():
        for case in cases:
            if case.id in ids:
                raise VerdictError(f"The id {case.id!r} occurs twice (in {ids[case.id]} and {split}).")
            ids[case.id] = split
            question = tuple(
                " ".join(str(part).casefold().split()) for part in (case.input, case.context, case.choices)
            )
            for shared, key in (("the same input", question), ("one source", case.source_id)):
                other_split, other = owners.setdefault(key, (split, case.id))
                if key is not None and other_split != split:
                    raise VerdictError(
                        f"Leak: {other!r} in {other_split} and {case.id!r} in {split} have {shared}. "
                        "Keep them in one split."
                    )
