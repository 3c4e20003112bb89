"""Our section of a model card, and our files beside it, in a folder or in a pull request on the Hub."""

import re
from collections.abc import Mapping
from pathlib import Path

from inspect_verdict.base import Location, VerdictError, check_output, is_url, redact, write_atomically

CARD = "README.md"
START, END = "<!-- inspect-verdict:start -->", "<!-- inspect-verdict:end -->"
RESULTS = ".eval_results/verdict-"
"""How the paths of our result files begin. Those of an earlier call are replaced, as the section is."""
SIGNATURE = "# Written by inspect-verdict.\n"
_TITLE = "Add evaluation results from inspect-verdict"


def with_section(card: bytes, section: str) -> bytes:
    """A card with our section in place of the earlier one, or at its end. Every other byte is kept."""
    if b"\0" in card:
        raise VerdictError(f"{CARD} is not UTF-8 text, so the section cannot be added to it.")
    newline = b"\r\n" if b"\r\n" in card else b"\n"
    ours = section.strip().encode().replace(b"\n", newline)
    starts, ends = ([*re.finditer(rf"(?m)^{mark}(?=[ \t\r]*$)".encode(), card)] for mark in (START, END))
    if not starts and not ends:
        return card + newline * (bool(card) + (card[-1:] not in b"\n")) + ours + newline
    if len(starts) != 1 or len(ends) != 1 or ends[0].start() < starts[0].start():
        raise VerdictError(f"{CARD} must have one line {START} and, below it, one line {END}. Mend or remove them.")
    return card[: starts[0].start()] + ours + card[ends[0].end() :]


def write_folder(folder: Location, section: str, results: Mapping[str, str]) -> None:
    """Put the section in the folder's card, and the results beside it."""
    top = Path(folder)
    if is_url(folder) or top.is_file():
        raise VerdictError(f"{folder} is not a local folder. Name one to write to.")
    card = with_section((top / CARD).read_bytes() if (top / CARD).exists() else b"", section)
    for name in results:
        check_output(top / name, lambda head: head.startswith(SIGNATURE.strip().encode()))
    write_atomically(top / CARD, card)
    for old in top.glob(f"{RESULTS}*.yaml"):
        if old.relative_to(top).as_posix() not in results and old.read_bytes().startswith(SIGNATURE.strip().encode()):
            old.unlink()
    for name, text in results.items():
        write_atomically(top / name, text.encode())


def open_pull_request(repo: str, section: str, results: Mapping[str, str]) -> str | None:
    """Propose the section and the results to a model's repository, in our open pull request if there is one.

    Gives the pull request's address, or None if the repository already has all of it.
    """
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, errors

    api = HfApi()
    try:
        mine = api.get_repo_discussions(
            repo, author=api.whoami()["name"], discussion_type="pull_request", discussion_status="open"
        )
        earlier = next((one for one in mine if one.title == _TITLE), None)
        branch = earlier.git_reference if earlier else None
        commit = api.model_info(repo, revision=branch).sha
        names = api.list_repo_files(repo, revision=commit)
        present = {
            name: Path(api.hf_hub_download(repo, name, revision=commit)).read_bytes()
            for name in names
            if name == CARD or name.startswith(RESULTS)
        }
        wanted = {CARD: with_section(present.get(CARD, b""), section)} | {
            name: text.encode() for name, text in results.items()
        }
        changes: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, data) for name, data in wanted.items() if present.get(name) != data),
            *(
                CommitOperationDelete(name)
                for name, data in present.items()
                if name not in wanted and data.startswith(SIGNATURE.encode())
            ),
        ]
        if not changes:
            return earlier.url if earlier else None
        done = api.create_commit(
            repo, changes, commit_message=_TITLE, revision=branch, create_pr=not earlier, parent_commit=commit
        )
        return earlier.url if earlier else done.pr_url
    except VerdictError:
        raise
    except errors.LocalTokenNotFoundError as error:
        raise VerdictError("A pull request needs a token. Log in with `hf auth login`, or set HF_TOKEN.") from error
    except errors.RepositoryNotFoundError as error:
        raise VerdictError(f"{repo} is no model on the Hub that this token can see.") from error
    except Exception as error:
        raise VerdictError(f"No pull request was opened on {repo}: {redact(' '.join(str(error).split()))}") from error
