from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import knotwise

# Names that break Vega, LaTeX, Markdown, HTML, spreadsheets or the boosters when they are not kept as text.
STRENGTH, DEPTH, SHAPE, LOAD = "f'c [MPa]", 'a.b "d"\\', "</script><b>ρ, %", "=V: ![x](y) $_{1}"


@pytest.fixture(scope="session")
def slabs():
    """Punching tests in six series, with a category, blanks, a row number and a code for missing."""
    random = np.random.default_rng(0)
    rows = 120
    depth, strength = random.uniform(80, 300, rows), random.uniform(20, 90, rows)
    shape = random.choice(["round", "=1+1", '{="x"}'], rows)
    load = 200 + 2 * depth + 6 * np.minimum(strength, 50) + 60 * (shape == "round") + random.normal(0, 8, rows)
    table = pd.DataFrame(
        {
            "No": np.arange(1, rows + 1),
            "series": np.repeat(list("ABCDEF"), rows // 6),
            STRENGTH: strength.round(1),
            DEPTH: depth.round(),
            SHAPE: shape,
            "side": np.where(shape == "round", np.nan, random.uniform(100, 400, rows).round()),
            LOAD: load.round(1),
        }
    )
    table.loc[7, STRENGTH] = -999
    return table


@pytest.fixture(scope="session")
def slab_file(slabs, tmp_path_factory):
    path = tmp_path_factory.mktemp("slabs") / "slabs.csv"
    slabs.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def slab_settings():
    size = f'if(`{SHAPE}` = "round", pi * `{DEPTH}`, 4 * `{DEPTH}`)'
    return {
        "data": {
            "missing_codes": {STRENGTH: [-999]},
            "columns": [
                {"kind": "formula", "name": "u", "formula": size, "unit": "mm"},
                {"kind": "formula", "name": "code", "formula": f"400 + 2 * `{DEPTH}`"},
            ],
        },
        "inputs": [STRENGTH, "u", SHAPE, "side"],
        "groups": "series",
        "design_code": "code",
    }


@pytest.fixture(scope="session")
def equation_result(slab_file, slab_settings):
    return knotwise.run(knotwise.load(slab_file), knotwise.parse_settings(slab_settings))


@pytest.fixture(scope="session")
def search_result(slab_file, slab_settings):
    narrowed = {"job": "search", "effort": "quick", "learners": ["ridge", "CART", "piecewise"]}
    return knotwise.run(knotwise.load(slab_file), knotwise.parse_settings(slab_settings | narrowed))


def _sample_result(title, **changes):
    from knotwise.samples import SAMPLES

    sample = SAMPLES[title]
    source = replace(knotwise.load(sample.path), units=sample.units)
    return knotwise.run(source, knotwise.parse_settings(sample.settings | changes))


@pytest.fixture(scope="session")
def forecast_result():
    return _sample_result("Monthly demand", effort="quick")


@pytest.fixture(scope="session")
def curves_result():
    return _sample_result("Beam tests", n_knots=2)


@pytest.fixture(params=["equation", "search", "forecast", "curves"])
def any_result(request):
    return request.getfixturevalue(f"{request.param}_result")
