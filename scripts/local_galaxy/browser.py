"""The car tutorial, click by click in Chromium. The browser test follows it, and the docs' screenshots come from it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

from local_galaxy.client import CAR_INPUTS, WORKFLOWS, get_car_inputs, import_workflow, wait_for_jobs
from local_galaxy.server import Galaxy
from wrappers.catalog import WRAPPERS
from wrappers.tool_xml import ROOT

CHROMIUM = shutil.which("chromium")
TIMEOUT_MS = 180_000


@dataclass(frozen=True)
class GalaxyPage:
    galaxy: Galaxy
    page: Page
    history: str
    screenshot_directory: Path

    def get_field(self, name: str) -> Locator:
        return self.page.locator(f'[id="form-element-{name}"]')

    def select_option(self, name: str, text: str) -> None:
        field = self.get_field(name)
        field.locator(".multiselect").first.click()
        field.locator(".multiselect__option", has_text=text).first.click()
        self._wait_for_form()

    def fill_field(self, name: str, text: str) -> None:
        self.get_field(name).locator("input").first.fill(text)
        self._wait_for_form()

    def open_tool(self, tool: str) -> None:
        self.page.goto(f"{self.galaxy.url}/?tool_id=fnn_{tool}")
        expect(self.page.locator("#center").get_by_text(WRAPPERS[tool].title).first).to_be_visible()
        self._wait_for_form()

    def run_tool(self, last_output: str) -> None:
        self.page.click("#execute")
        self.wait_for_dataset(last_output)

    def get_dataset(self, name: str) -> Locator:
        return self.page.locator("#current-history-panel [data-hid]", has_text=name).first

    def wait_for_dataset(self, name: str) -> None:
        expect(self.get_dataset(name)).to_be_visible()
        wait_for_jobs(self.galaxy, self.history)
        expect(self.get_dataset(name)).to_have_attribute("data-state", "ok")

    def take_screenshot(self, name: str) -> None:
        self.page.mouse.move(0, 0)
        self.page.screenshot(path=self.screenshot_directory / f"{name}.png")

    def _wait_for_form(self) -> None:
        """Galaxy rebuilds a form on the server after each change."""
        self.page.wait_for_timeout(1200)


@contextmanager
def open_browser(galaxy: Galaxy, screenshot_directory: Path) -> Iterator[GalaxyPage]:
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[offline])
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(TIMEOUT_MS)
        history = galaxy.api.histories.create_history("Car prices")["id"]
        page.goto(galaxy.url)
        page.goto(f"{galaxy.url}/history/set_as_current?id={history}")
        page.goto(galaxy.url)
        yield GalaxyPage(galaxy, page, history, screenshot_directory)


def upload_car_files(session: GalaxyPage) -> None:
    page = session.page
    page.click("#activity-upload")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose local file").first.click()
    chooser.value.set_files(list(get_car_inputs(ROOT / "test-data").values()))
    page.click("#btn-start:visible")
    page.click("#btn-close:visible")
    for name in CAR_INPUTS:
        session.wait_for_dataset(f"{name}.tsv")


def run_build(session: GalaxyPage) -> None:
    session.open_tool("build")
    session.select_option("network_choice|network", "My own")
    for layer, units in enumerate(["12", "8"]):
        session.page.get_by_text("Insert Hidden layer").click()
        session.fill_field(f"network_choice|layers_{layer}|type_choice|units", units)
    session.take_screenshot("build-form")
    session.fill_field("epochs", "150")
    session.fill_field("descent_choice|batch_size", "50")
    session.run_tool("Network diagram (12-8)")


def run_train(session: GalaxyPage) -> None:
    session.open_tool("train")
    session.select_option("table", "X_train.tsv")
    session.select_option("answers_choice|answers", "separate file")
    session.select_option("answers_choice|labels", "y_train.tsv")
    session.select_option("spec", "Network spec")
    session.take_screenshot("train-form")
    session.run_tool("Training report")


def run_evaluate(session: GalaxyPage) -> None:
    session.open_tool("evaluate")
    session.select_option("table", "X_test.tsv")
    session.select_option("answers_choice|answers", "separate file")
    session.select_option("answers_choice|labels", "y_test.tsv")
    session.run_tool("Evaluation report")


def download_report(session: GalaxyPage) -> bytes:
    """Return the PDF that the browser was sent."""
    with session.page.expect_response(
        lambda response: "pdf" in response.headers.get("content-type", "")
    ) as response_info:
        session.get_dataset("Evaluation report").locator(".display-btn").click()
    return session.page.request.get(response_info.value.url).body()


def run_car_workflow(session: GalaxyPage) -> Locator:
    """Return its report."""
    page = session.page
    page.goto(f"{session.galaxy.url}/workflows/run?id={import_workflow(session.galaxy, WORKFLOWS['car-prices'])}")
    for step, name in enumerate(CAR_INPUTS):
        session.select_option(str(step), f"{name}.tsv")
    page.click("#run-workflow")
    session.wait_for_dataset("True and predicted prices")
    page.get_by_role("link", name="Report", exact=True).click()
    report = page.locator(".markdown-wrapper")
    expect(report.locator("img").first).to_be_visible()
    expect(report.get_by_text("rmse", exact=True)).to_be_visible()
    session.take_screenshot("workflow-report")
    return report
