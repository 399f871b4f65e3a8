"""The job in hand: its progress, its leaderboard so far, and Cancel."""

import streamlit as st

from knotwise.app.display import show_table
from knotwise.app.state.jobs import Job
from knotwise.app.state.registry import current_visit
from knotwise.app.state.visit import Visit
from knotwise.app.text import plain


def show_job(visit: Visit, compact: bool = False) -> None:
    job = visit.job
    with st.container():
        if job is not None and not job.finished.is_set():
            st.fragment(_follow, run_every=1.0 if job.extra else 0.4)(job, compact or job.extra)
        elif job is not None and job.error is not None and not compact:
            st.error(plain(job.error), icon=":material/error:")
        elif job is not None and job.stop.is_set() and not (compact or job.extra):
            st.info("The run was stopped. Whatever had finished is kept.", icon=":material/stop_circle:")


def _follow(job: Job, compact: bool) -> None:
    if job.finished.is_set() or current_visit().job is not job:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.share, plain(job.status))
        st.button("Cancel", on_click=job.stop.set, disabled=job.stop.is_set())
    if job.leaderboard is not None and not compact:
        st.caption("The leaderboard so far")
        show_table(job.leaderboard.filter(["model", "family", "rmse", "mae", "r2"]).head(8))
