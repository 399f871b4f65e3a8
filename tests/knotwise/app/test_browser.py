"""The app in a real Chromium, against a server on loopback."""

import io
import re
import socket
import subprocess
import sys
import time
import zipfile
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from knotwise.samples import HOME

PATIENCE = 120_000
NO_BACKGROUND_TRAFFIC = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*NO_BACKGROUND_TRAFFIC, "--disable-quic"])


@pytest.fixture(scope="module")
def address(browser):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
    server = subprocess.Popen([sys.executable, "-m", "streamlit", "run", "app.py", *options], cwd=HOME)
    try:
        for _ in range(600):
            try:
                build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/_stcore/health", timeout=10).close()
                break
            except URLError:
                time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


class Visitor:
    def __init__(self, browser, address):
        self.page = browser.new_context(viewport={"width": 1400, "height": 1000}, reduced_motion="reduce").new_page()
        self.page.set_default_timeout(PATIENCE)
        self.outside_requests = []
        self.page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), self._refuse)
        self.page.goto(address)
        self.sees("Or try a sample")

    def _refuse(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()

    def settle(self):
        self.page.wait_for_timeout(300)
        self.page.wait_for_selector("[data-testid=stApp][data-test-script-state=notRunning]")

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=role == "button").locator("visible=true").first.click()
        self.settle()

    def choose(self, text):
        self.page.get_by_text(text, exact=True).first.click()
        self.settle()

    def pick(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        # A list closes when the page scrolls, as it does while a fold is still opening, so bring the box to rest first.
        box.scroll_into_view_if_needed()
        self.settle()
        box.click()
        box.fill(option)
        box.press("Enter")
        self.settle()
        expect(box).to_have_value(option)

    def type(self, **fields):
        for label, text in fields.items():
            self.page.get_by_role("textbox", name=label, exact=True).fill(text)

    def upload(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.page.locator("input[type=file]").first.set_input_files(file)

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).first.click()
        return download.value.path().read_bytes()

    def sees_marks(self, charts):
        drawn = self.page.locator("[data-testid=stVegaLiteChart]:has(.role-mark path)")
        expect(drawn.nth(charts - 1)).to_be_visible()
        expect(self.page.locator("[data-testid=stException], [data-testid=stAlertContentError]")).to_have_count(0)


@pytest.fixture
def visitor(browser, address):
    visitors = []

    def arrive():
        visitors.append(Visitor(browser, address))
        return visitors[-1]

    yield arrive
    for one in visitors:
        one.page.context.close()
        assert one.outside_requests == []


def test_from_a_lab_sheet_to_a_workbook_and_back(visitor, slabs):
    user, workbook = visitor(), io.BytesIO()
    depth, shape = slabs.columns[3:5]
    table = slabs.rename(columns={slabs.columns[-1]: "V ![x](http://x.invalid/y) <i>$_{1}"})
    table.assign(**{shape: table[shape].str.replace("=", "is")}).to_excel(workbook, index=False)
    user.upload("slabs.xlsx", workbook.getvalue())
    user.click("Treat as blank")

    user.click("Data", "link")
    user.type(Name="code", Formula=f"400 + 2 * `{depth}`")
    user.click("Add the column")
    user.sees("code runs from")
    user.click("Fit", "link")
    user.sees("Shape of the equation")
    user.click("Explore", "link")
    user.sees("Distributions")
    expect(user.page.get_by_role("combobox", name="Target")).to_have_value(table.columns[-1])
    user.click("Correlations", "tab")
    user.sees_marks(2)

    user.click("Fit", "link")
    user.choose("Validation, groups and design code")
    user.pick("Groups", "series")
    user.pick("Design code", "code")
    user.click("Run")
    user.sees("The design code (code) misses by")
    user.sees("The best of the quick search")
    expect(user.page.locator(".katex").first).to_be_visible()
    expect(user.page.locator(".katex-error, [data-testid=stMain] img, [data-testid=stMain] a")).to_have_count(0)
    user.sees_marks(2)
    user.click("Accuracy", "tab")
    user.sees_marks(5)
    user.page.locator("[data-testid=stVegaLiteChart]").nth(1).locator(".mark-symbol path").last.hover(force=True)
    expect(user.page.locator("#vg-tooltip-element")).to_contain_text("Row")
    user.click("Shorten and edit", "tab")
    user.click("Refit with these knots")
    user.sees("partly a training figure")
    expect(user.page.get_by_role("heading", name="Run 2.")).to_be_in_viewport()
    user.page.set_viewport_size({"width": 400, "height": 850})
    user.settle()
    assert user.page.locator(".katex-display").evaluate("shown => shown.scrollWidth <= shown.clientWidth")
    user.page.set_viewport_size({"width": 1400, "height": 1000})

    user.click("Predict", "link")
    user.sees("Every input is inside the range of validity")
    user.page.get_by_role("spinbutton").first.fill("5")
    user.page.keyboard.press("Enter")
    user.sees("Outside the range of validity")
    user.click("A file of cases", "tab")
    user.upload("cases.xlsx", workbook.getvalue())
    assert len(pd.read_csv(io.BytesIO(user.download("Predictions as CSV")))["predicted"].dropna()) == len(slabs)

    user.click("Export", "link")
    assert openpyxl.load_workbook(io.BytesIO(user.download("Workbook")))["Calculator"]["B4"].value.startswith("=")
    assert b"<svg" in user.download("Report")
    study = user.download("Study")
    assert "study.json" in zipfile.ZipFile(io.BytesIO(study)).namelist()

    colleague = visitor()
    colleague.upload("slabs.knotwise", study)
    colleague.sees("The design code (code) misses by")


def test_a_search_outlives_a_refresh_can_be_cancelled_and_is_private(visitor):
    first, second = visitor(), visitor()
    first.click("Concrete strength")
    first.choose("AutoML search")
    first.choose("Thorough")
    first.click("Run")
    first.sees("The leaderboard so far")
    first.page.reload()
    first.sees("The leaderboard so far")

    second.upload("mine.csv", (HOME / "data" / "two_knots.csv").read_bytes())
    second.sees("31 rows")
    second.choose("AutoML search")
    second.click("Run")
    first.click("Cancel")
    first.sees("Run 1. AutoML search: strength, stopped early")
    second.sees("Run 1. AutoML search: y")
    second.sees_marks(5)
    assert "concrete.csv" not in second.page.content()
    assert "mine.csv" not in first.page.content()

    second.page.reload()
    second.sees("Run 1. AutoML search: y")
