"""Find a browser tab's visit again after a refresh, and end what was abandoned.

The key is a random token in the tab's session storage. It is not in the address, so a shared link gives nothing away.
"""

import threading
import time
from functools import cache

import streamlit as st

from knotwise.app.state.visit import Visit

ABANDONED_SECONDS = 180  # Browsers wake a hidden tab about once a minute.
FORGOTTEN_SECONDS = 3600
DEADLINE_SECONDS = 2 * 3600
MAX_VISITS = 50
_VISIT, _TOKEN = "visit", "tab"
_SEND_TOKEN = """
export default function ({ data, setStateValue }) {
  const random = () => Array.from(crypto.getRandomValues(new Uint32Array(6)), (part) => part.toString(36)).join("-");
  if (!sessionStorage.getItem("knotwise")) sessionStorage.setItem("knotwise", random());
  if (!data.known) setStateValue("token", sessionStorage.getItem("knotwise"));
}
"""
_visits: dict[str, Visit] = {}


def current_visit() -> Visit:
    if _VISIT not in st.session_state:
        st.session_state[_VISIT] = Visit()
    visit: Visit = st.session_state[_VISIT]
    visit.seen = time.monotonic()
    return visit


def resume_visit() -> Visit:
    """Call once, at the top of the app."""
    _start_sweeping()
    token = st.session_state.get(_TOKEN, {}).get("token")
    if isinstance(token, str) and len(token) >= 20:
        st.session_state[_VISIT] = _visits.setdefault(token, current_visit())
    send_token = st.components.v2.component("knotwise_tab", js=_SEND_TOKEN)
    send_token(key=_TOKEN, data={"known": bool(token)}, on_token_change=lambda: None, height=0)
    return current_visit()


def tab_has_answered() -> bool:
    """Whether the browser has drawn the page, which is when it sends its token."""
    return bool(st.session_state.get(_TOKEN, {}).get("token"))


def sweep(now: float) -> None:
    """Stop the jobs that nobody is waiting for, and forget the visits that are long over or too many."""
    newest_first = sorted(_visits.copy().items(), key=lambda entry: (entry[1].upload is None, -entry[1].seen))
    for place, (token, visit) in enumerate(newest_first):
        idle = now - visit.seen
        forget = idle > FORGOTTEN_SECONDS or (place >= MAX_VISITS and idle > ABANDONED_SECONDS)
        if visit.job is not None and (idle > ABANDONED_SECONDS or visit.job.age > DEADLINE_SECONDS):
            visit.job.stop.set()
        if forget:
            _visits.pop(token, None)


@cache
def _start_sweeping() -> None:
    def forever() -> None:
        while True:
            time.sleep(10)
            sweep(time.monotonic())

    threading.Thread(target=forever, name="knotwise sweeper", daemon=True).start()
