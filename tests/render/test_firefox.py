"""Links, search and printing in Firefox, on pages that are opened from a file. Playwright cannot drive it."""

import base64
import io
import os
import shutil

import pytest
from pypdf import PdfReader
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.render.samples import answered
from tests.support import write_log

NO_NETWORK = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Tab:
    """Firefox's one tab, with elements found by CSS selector."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)
        self.wait(lambda: not self.all("[aria-busy=true]"))

    def wait(self, condition):
        return WebDriverWait(self.driver, 10, poll_frequency=0.05).until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.wait(lambda: self.all(selector))[0]

    def search(self, words):
        self.one("#search").clear()
        self.one("#search").send_keys(words)
        return [case.text for case in self.all(".case .id")[:5]]


@pytest.fixture(scope="module")
def tab():
    browser, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (browser and driver):
        pytest.skip("Firefox or geckodriver is not installed")
    options = FirefoxOptions()
    options.binary_location = browser
    options.add_argument("-headless")
    options.preferences.update(NO_NETWORK)
    # Given both paths, Selenium downloads nothing. Firefox heeds `services.settings.server` only with this variable.
    with Firefox(options, FirefoxService(driver, env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"})) as firefox:
        yield Tab(firefox)


@pytest.fixture
def gate(verdict, tab, tmp_path):
    """Gate some evidence, and open its page from a file whose name needs escaping in an address."""

    def run_and_open(evidence):
        verdict("gate", evidence, "--html", page := tmp_path / "my page #1.html")
        tab.open(page.as_uri())
        return page.as_uri()

    return run_and_open


def test_a_copied_link_opens_that_runs_case_with_its_filters_and_a_vague_one_says_so(gate, tab, two_tasks):
    address = gate(two_tasks)
    tab.one("#shows [value=Failed]").click()
    tab.search("says")
    tab.one("#more").click()
    tab.all(".case > summary")[70].click()
    tab.one(".copy").click()
    tab.wait(lambda: tab.one(".copy").text == "Link copied")
    link = tab.driver.current_url
    tab.driver.refresh()
    assert "second says 11" in tab.one(".case[open] .body").text
    tab.open(link)
    assert "second says 11" in tab.one(".case[open] .body").text
    assert (tab.one("#search").get_property("value"), tab.one("[aria-pressed=true]").text) == ("says", "Failed 130")
    tab.one("#search").clear()
    tab.one("#search").send_keys(Keys.CONTROL, "v")
    assert tab.one("#search").get_property("value") == link
    tab.driver.get(address + "#case=3")
    tab.wait(lambda: "2 runs have a case “3”" in tab.one("#link-problem").text)
    assert not tab.all(".case[open]")


def test_search_finds_answers_in_the_compressed_texts_and_the_middle_of_a_long_one(gate, tab, tmp_path):
    said = {7: "a Quokka", 2100: "quokka!", 2999: "QUOKKA", 2500: "x " * 20_000 + "wombat" + " y" * 20_000}
    gate(write_log(tmp_path / "log.json", [answered(n, "C", said.get(n, f"answer {n}")) for n in range(3000)]))
    assert tab.all("script.packed")
    assert (tab.search("quokka"), tab.search("wombat")) == (["7", "2100", "2999"], ["2500"])
    assert "Not searched" not in tab.one("#status").text


def test_a_printed_pdf_has_the_whole_answer_and_list_with_the_filter_named(gate, tab, tmp_path):
    lines = [f"line {n}." for n in range(1, 62)]
    samples = [answered(f"q{n:02}", "I" if n < 70 else "C", "short" if n else "\n".join(lines)) for n in range(90)]
    gate(write_log(tmp_path / "log.json", samples))
    tab.one("#shows [value=Failed]").click()
    tab.one(".case > summary").click()
    tab.one(".case .body")
    pages = PdfReader(io.BytesIO(base64.b64decode(tab.driver.print_page()))).pages
    printed = " ".join(word for page in pages for word in page.extract_text().split())
    assert "Showing 70 of 70 cases. Filtered from 90 by Failed." in printed
    assert [text for text in (*lines, *(f"q{n:02}" for n in range(70))) if text not in printed] == []
    tab.wait(lambda: "Showing 50 of 70" in tab.one("#status").text)
