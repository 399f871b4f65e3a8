"""Run as a program: for each JSON line [Vega-Lite specification, whether a PNG is wanted], it prints [SVG, PNG].

vl-convert keeps a JavaScript engine of over 100 MB for the life of its process, which the app cannot spare.
"""

import base64
import json
import sys

import vl_convert

_PRINT = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "view": {"stroke": None},
    "axis": {"gridColor": "#eceef1", "labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": "normal"},
    "legend": {"labelFontSize": 11},
}


def main() -> None:
    vl_convert.vegalite_to_svg({"mark": "point"})  # Starts the engine.
    for line in sys.stdin:
        spec, png = json.loads(line)
        svg = vl_convert.vegalite_to_svg(spec, config=_PRINT, allowed_base_urls=[])
        raster = vl_convert.svg_to_png(svg, scale=2) if png else b""  # Twice the size prints sharply.
        print(json.dumps([svg, base64.b64encode(raster).decode()]))


if __name__ == "__main__":
    main()
