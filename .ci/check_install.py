"""Use an installed Knotwise as a new user would: both jobs from the command line, and the app with its samples."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from streamlit.testing.v1 import AppTest

from knotwise.samples import HOME, SAMPLES

assert all(sample.path.is_file() for sample in SAMPLES.values())
assert (HOME / ".streamlit" / "config.toml").is_file()

with tempfile.TemporaryDirectory() as folder:
    for job, *flags in (["piecewise", "--ensemble", "none"], ["search", "--effort", "quick"]):
        out = Path(folder, job)
        command = [sys.executable, "-m", "knotwise", job, SAMPLES["Two knots"].path, "--out", out, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        assert "<svg" in (out / "report.html").read_text("utf-8")

app = AppTest.from_file(str(HOME / "app.py"), default_timeout=120).run()
for title in SAMPLES:
    for label in (title, "Run"):
        next(button for button in app.button if button.label == label).click().run()
    while app.session_state["visit"].busy:
        time.sleep(0.1)
    assert not app.run().exception
    assert app.header, f"the app shows no result for {title}"
    app.session_state["visit"].job.stop.set()
print(f"The installation at {HOME} works.")
