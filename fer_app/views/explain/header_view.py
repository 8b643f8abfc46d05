"""The row that holds Explain's title, its sources and its model menu."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

# On a phone the menu joins the title and the sources share one line, so the face stays in view.
_HEADER_STYLE = """<style>
@media (max-width: 640px) {
  .st-key-explain-header {
    gap: .25rem 1rem; justify-content: space-between;
    & > :has(.stButtonGroup) { order: 1; width: 100%; }
    & .stButtonGroup button { padding-inline: .55rem; }
    & [data-testid=stHeaderActionElements] { display: none; }
  }
}
</style>"""


def create_header() -> DeltaGenerator:
    """Return the row's container."""
    st.html(_HEADER_STYLE)
    return st.container(
        key="explain-header", horizontal=True, vertical_alignment="center", gap="medium"
    )
