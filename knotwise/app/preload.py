"""Have the browser load the code for tables, charts and equations while the visitor picks a file."""

import streamlit as st

_DONE = "preloaded"
_HIDDEN = "<style>.st-key-preload { position: fixed; visibility: hidden; }</style>"
_AXES = {axis: {"field": "x", "type": "quantitative"} for axis in "xy"}
_CHART = {"layer": [{"mark": mark, "encoding": _AXES} for mark in ("circle", "line", "point")]}
# Of a usual size, since a browser optimises code only once it has run often.
_POINTS = {"x": list(range(300))}
_EQUATION = r"\quad {} + 0.5 \cdot \max\left(0,\ \text{x} - 2\right) \\ " * 20


def preload_once() -> None:
    """Streamlit fetches that code only for an element on the page, so this draws one of each, unseen."""
    if st.session_state.get(_DONE):
        return
    st.session_state[_DONE] = True
    st.html(_HIDDEN)
    with st.container(key="preload"):
        st.dataframe({"x": [0]})
        st.latex(_EQUATION)
        st.vega_lite_chart(_POINTS, _CHART)
