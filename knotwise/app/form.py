"""Widgets whose values live in the visit's choices, and so survive page changes and a refresh."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from knotwise.app.state.visit import Visit

Name = str | tuple[str, str]
_GENERATIONS = "generations of the widgets"


@dataclass
class Form:
    """`values` gathers what the page asks for now, folded or not, so an outdated choice never reaches a run.

    A name is a key of the choices, or (key, entry) for one entry of a mapping. The option `then` is called after a
    change.
    """

    visit: Visit
    values: dict[str, Any] = field(default_factory=dict)
    drawn: bool = True

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        """While it is shut its widgets give their values undrawn, since a browser redraws each at every click."""
        with st.expander(title, key=f"fold {title}", on_change="rerun") as fold:
            self.drawn = bool(fold.open)
            try:
                yield
            finally:
                self.drawn = True

    def ask(self, widget: Callable[..., Any], label: str, name: Name, default: Any = None, **options: Any) -> Any:
        shown = self.chosen(name, default)
        return self._show(widget, label, name, shown, {"value": shown} | options)

    def one(
        self,
        label: str,
        name: Name,
        among: Sequence[Any] | dict[Any, str],
        default: Any = None,
        widget: Callable[..., Any] = st.selectbox,
        **options: Any,
    ) -> Any:
        """One of `among`, which may map values to labels. With no default it may be left empty."""
        labels = among if isinstance(among, dict) else {value: str(value) for value in among}
        if default is None and None not in labels:
            empty = options.pop("empty", "None")
            labels = {None: f"({empty})" if empty in labels.values() else empty} | labels
        # The widget deals in labels, since to it None means that nothing is chosen.
        values = {text: value for value, text in labels.items()}
        chosen = self.chosen(name, default)
        shown = labels[chosen if chosen in labels else default]
        options |= {"options": list(values), "index": list(values).index(shown)}
        return self._show(widget, label, name, shown, options, values.get)

    def several(
        self, label: str, name: Name, among: Sequence[str], default: Sequence[str] = (), **options: Any
    ) -> list[str]:
        chosen = [value for value in self.chosen(name, default) if value in among]
        options = {"placeholder": "None", "options": among, "default": chosen} | options
        return self._show(st.multiselect, label, name, chosen, options)

    def chosen(self, name: Name, default: Any = None) -> Any:
        if isinstance(name, str):
            return self.visit.choices.get(name, default)
        return (self.visit.choices.get(name[0]) or {}).get(name[1], default)

    def _show(
        self,
        widget: Callable[..., Any],
        label: str,
        name: Name,
        shown: Any,
        options: dict[str, Any],
        meaning: Callable[[Any], Any] = lambda value: value,
    ) -> Any:
        key, then = _key_showing(name, shown), options.pop("then", lambda: None)
        if self.drawn and "value" in options and options["value"] is None:
            # Only a field that starts empty can be emptied, so it is told its value on every rerun.
            st.session_state[key] = shown

        def remember() -> None:
            self.visit.choices = _with(self.visit.choices, name, meaning(st.session_state[key]))
            then()

        value = meaning(widget(label, key=key, on_change=remember, **options) if self.drawn else shown)
        if isinstance(name, str) or value not in (None, ""):
            self.values = _with(self.values, name, value)
        return value


def _key_showing(name: Name, shown: Any) -> str:
    """A widget that holds another value is replaced by a new one, which starts from the right value.

    Setting its session state instead reaches the browser only once. If that rerun is cut short, the browser falls back
    on the first option and reports it as the user's choice.
    """
    generations = st.session_state.setdefault(_GENERATIONS, {})
    if st.session_state.get(f"choice {name!r} {generations.get(name, 0)}", shown) != shown:
        generations[name] = generations.get(name, 0) + 1
    return f"choice {name!r} {generations.get(name, 0)}"


def _with(choices: dict[str, Any], name: Name, value: Any) -> dict[str, Any]:
    if isinstance(name, str):
        return choices | {name: value}
    return choices | {name[0]: (choices.get(name[0]) or {}) | {name[1]: value}}
