"""A chart as Vega-Lite, for the app and the renderer."""

from typing import Any

import pandas as pd

from knotwise.charts.gallery import Figure


def specification(figure: Figure) -> dict[str, Any]:
    """Its "datasets" stay frames: Altair would turn them into lists of rows, and copy those for each layer."""
    chart, datasets = figure.draw(), {}
    for number, part in enumerate((chart, *getattr(chart, "layer", ()))):
        if isinstance(part.data, pd.DataFrame):
            datasets[f"part{number}"], part.data = part.data, {"name": f"part{number}"}
    return chart.to_dict(validate=False) | {"datasets": datasets}
