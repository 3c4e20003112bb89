import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.render.samples import HOSTILE, answered
from tests.support import evaluate, write_log


@pytest.fixture(scope="module")
def browser():
    """Playwright holds the thread's event loop while it runs, so it is stopped before other tests run Inspect."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Open a page with no network. Afterwards, it must have asked for nothing and have had no script error."""
    contexts, faults = [], []

    def open_page(path, fragment="", **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))
        page.goto(path.as_uri() + fragment)
        page.wait_for_selector("[aria-busy=true]", state="detached")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def show(verdict, visit, tmp_path):
    """Run a command, and open the page that it writes."""

    def run_and_open(*arguments, **options):
        verdict(*arguments, "--html", tmp_path / "page.html")
        return visit(tmp_path / "page.html", **options)

    return run_and_open


@pytest.fixture
def two_tasks(tmp_path):
    for task in ("first", "second"):
        samples = [answered(n, "I" if n % 2 else "C", f"{task} says {n}") for n in range(1, 131)]
        write_log(tmp_path / "logs" / f"{task}.json", samples, task=task)
    return tmp_path / "logs"


@pytest.fixture(scope="session")
def agent_log(tmp_path_factory):
    """A real agent that calls three tools, of which one fails, and then says that all is done."""

    def run():
        from inspect_ai import Task
        from inspect_ai.dataset import Sample
        from inspect_ai.model import ModelOutput, get_model
        from inspect_ai.scorer import match
        from inspect_ai.solver import generate, use_tools
        from inspect_ai.tool import ToolDef, ToolError

        async def look_up(city: str):
            if city == "Atlantis":
                raise ToolError("no such city")
            return f"{city} has " + "many " * 40 + "bridges"

        calls = [ModelOutput.for_tool_call("m", "look_up", {"city": city}) for city in ("Oslo", "Atlantis", "Bergen")]
        model = get_model("mockllm/model", custom_outputs=[*calls, ModelOutput.from_content("m", "All done!")])
        tool = ToolDef(look_up, "look_up", "Look a city up.", {"city": "Its name."})
        task = Task([Sample("Count the bridges.", target="7")], solver=[use_tools(tool), generate()], scorer=match())
        return evaluate(task, tmp_path_factory.mktemp("agent"), model=model).location

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


@pytest.fixture(scope="session")
def jury_log(tmp_path_factory):
    """A real run, judged by nested panels and against two requirements, with a reason that holds markup."""

    def run():
        from inspect_ai import Task
        from inspect_ai.dataset import Sample

        from inspect_verdict.judging import AllOf, AllOfJury, Assignment, Judgment, Panel, Requirement, rules
        from inspect_verdict.runtime.scorers.adapter import as_scorer

        def polite(output):
            return True

        def brief(output):
            return Judgment.of(False, HOSTILE["html"])

        panel = Panel([polite, Panel([brief, polite], rules.all_pass(), name="inner")], rules.all_pass())
        parts = Requirement("R1", "It is polite."), Requirement("R2", "It is brief.")
        whole = Requirement("spec", "It follows the style guide.", specification=AllOf(parts))
        jury = AllOfJury(whole, map(Assignment, parts, (polite, brief)))
        task = Task([Sample("Hello")], scorer=[as_scorer(panel), as_scorer(jury)])
        return evaluate(task, tmp_path_factory.mktemp("jury")).location

    # Inspect needs an event loop of its own, and the browser's may be running in this thread.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()
