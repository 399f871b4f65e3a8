"""The app as a visitor meets it: seconds until things show in Chromium, and the server's memory (Linux).

python benchmarks/app_in_browser.py [--port 8599]

Needs Playwright and `chromium`. It starts its own server on loopback.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from features import synthetic
from playwright.sync_api import Browser, Page, sync_playwright

from knotwise.samples import HOME, SAMPLES

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# The front page has an unseen chart, by which the browser loads its code; a result's charts are in a tab.
_MARKS = "[role=tabpanel] [data-testid=stVegaLiteChart] .role-mark path"


def timed(act: Callable[[], Any], page: Page, text: str, selector: str = "body") -> float:
    """It looks in every frame: a locator looks only twice a second after the first few tries."""
    shows = "([text, selector]) => document.querySelector(selector) && document.body.textContent.includes(text)"
    start = time.perf_counter()
    act()
    page.wait_for_function(shows, arg=[text, selector])
    return time.perf_counter() - start


def arrive(browser: Browser, address: str) -> tuple[Page, float]:
    page = browser.new_context(viewport={"width": 1400, "height": 1000}).new_page()
    page.set_default_timeout(120_000)
    seconds = timed(lambda: page.goto(address), page, "Concrete strength")
    time.sleep(1)
    return page, seconds


def megabytes(pid: int, field: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1e3


def peaks_with_renderer(server: subprocess.Popen, done: Callable[[], Any], page: Page) -> list[float]:
    """The most that the server and its renderer hold together: in all, and without the code that a host can reread."""
    peaks, deadline = [0.0, 0.0], time.monotonic() + 300
    while not done() and time.monotonic() < deadline:
        found = subprocess.run(["pgrep", "-P", str(server.pid), "-f", "renderer"], capture_output=True).stdout.split()
        with suppress(OSError, IndexError):  # The renderer has just ended.
            now = [sum(megabytes(int(pid), field) for pid in (server.pid, *found)) for field in ("VmRSS", "RssAnon")]
            peaks = list(map(max, peaks, now))
        page.wait_for_timeout(200)
    return peaks


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def pick_sample(page: Page, title: str) -> None:
    timed(lambda: press(page, title), page, SAMPLES[title].file)
    time.sleep(1.5)


def one_visitor(browser: Browser, address: str, server: subprocess.Popen) -> None:
    page, seconds = arrive(browser, address)
    print(f"front page, the server's first request: {seconds:.2f} s")
    time.sleep(20)
    print(f"front page, a later visitor: {arrive(browser, address)[1]:.2f} s")
    pick_sample(page, "Concrete strength")
    seconds = timed(lambda: press(page, "Run"), page, "On new rows", _MARKS)
    print(f"piecewise run on concrete, until a chart shows: {seconds:.2f} s")
    page.get_by_text("The best of the quick search").wait_for()
    file = {"name": "big.csv", "mimeType": "text/csv", "buffer": synthetic(100_000, 8, 0).to_csv(index=False).encode()}
    upload = page.locator("input[type=file]").first
    print(f"upload of 100,000 rows: {timed(lambda: upload.set_input_files(file), page, '100,000 rows'):.2f} s")
    clicks = []
    for job, sign in [("AutoML search", "Models and tuning"), ("Piecewise", "Shape of the equation")] * 4:
        time.sleep(1)
        choice = page.get_by_text(job, exact=True).first
        clicks.append(timed(lambda choice=choice: choice.dispatch_event("click"), page, sign))
    print(f"a click with 100,000 rows loaded: {statistics.median(clicks):.2f} s")
    print(f"one visitor: the server's peak memory: {megabytes(server.pid, 'VmHWM'):.0f} MB")


def five_visitors(browser: Browser, address: str, server: subprocess.Popen) -> None:
    titles = ["Concrete strength", "Concrete strength", "Concrete strength", "Monthly demand", "Station ridership"]
    pages = [arrive(browser, address)[0] for _ in titles]
    for number, (page, title) in enumerate(zip(pages, titles, strict=True)):
        pick_sample(page, title)
        if number < 2:
            page.get_by_text("AutoML search", exact=True).click()
            time.sleep(1)
    for page in pages:
        press(page, "Run")
    for page in pages:
        page.locator(_MARKS).first.wait_for(state="attached")
    pages[2].get_by_text("The best of the quick search").wait_for()
    pages[2].get_by_role("link", name="Export").click()
    with pages[2].expect_download() as download:
        pages[2].get_by_role("button", name="Everything").click()
        together, data = peaks_with_renderer(server, download.is_done, pages[2])
    print(f"five visitors: the server's peak memory: {megabytes(server.pid, 'VmHWM'):.0f} MB")
    print(f"five visitors: with its renderer during a report: {together:.0f} MB, of which {data:.0f} MB is data")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=8599)
    port = parser.parse_args().port
    options = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
    with sync_playwright() as playwright:
        for visit in (one_visitor, five_visitors):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
            command = [sys.executable, "-m", "streamlit", "run", "app.py", *options]
            server = subprocess.Popen(command, cwd=HOME, stdout=subprocess.DEVNULL)
            try:
                time.sleep(5)
                visit(browser, f"http://127.0.0.1:{port}", server)
            finally:
                server.kill()
                server.wait()
                browser.close()


if __name__ == "__main__":
    main()
