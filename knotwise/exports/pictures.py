"""Charts as SVG and PNG, drawn without a browser."""

import base64
import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import altair as alt

from knotwise.charts.gallery import Figure
from knotwise.charts.specification import specification

# -P keeps this folder's modules from shadowing the standard library's.
_RENDERER = [sys.executable, "-P", str(Path(__file__).with_name("renderer.py"))]
_CHARTS_WORTH_A_PROCESS = 6
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Picture:
    figure: Figure
    svg: str
    png: bytes
    """Empty unless it was asked for."""


def pictures(figures: Sequence[Figure], png: bool = False, processes: int = 1) -> list[Picture]:
    """Each of the `processes` takes over 100 MB while it draws."""
    processes = max(1, min(processes, len(figures) // _CHARTS_WORTH_A_PROCESS))
    shares = [figures[first::processes] for first in range(processes)]
    with _one_at_a_time, ThreadPoolExecutor(processes) as pool:
        drawn = list(pool.map(partial(_render, png=png), shares))
    return [drawn[number % processes][number // processes] for number in range(len(figures))]


def _render(figures: Sequence[Figure], png: bool) -> list[Picture]:
    # Opened first, so that its engine starts while the charts are built.
    with subprocess.Popen(_RENDERER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as renderer:
        request = "".join(json.dumps([_with_rows(specification(figure)), png]) + "\n" for figure in figures)
        answer = renderer.communicate(request.encode())[0]
    if renderer.returncode:
        raise subprocess.CalledProcessError(renderer.returncode, _RENDERER)
    drawn = zip(figures, map(json.loads, answer.splitlines()), strict=True)
    return [Picture(figure, svg, base64.b64decode(raster)) for figure, (svg, raster) in drawn]


def _with_rows(spec: dict[str, Any]) -> dict[str, Any]:
    return spec | {"datasets": {name: alt.to_values(frame)["values"] for name, frame in spec["datasets"].items()}}
