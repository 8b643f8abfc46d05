"""Stateless page elements that several pages use."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import streamlit as st

from fer_core.analysis.face import Face
from fer_core.common.errors import MienError
from fer_core.drawing import svg
from fer_core.drawing.palette import get_face_color
from fer_core.features.quality import HINTS

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_PLOTLY_CONFIG = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
}


def escape_markdown(text: object) -> str:
    """Escape a user's text for Markdown.

    Parameters
    ----------
    text : object
        Converted with `str`.

    Returns
    -------
    str
        Renders literally. Zero-width spaces prevent automatic links and emoji.
    """
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
    return re.sub(r"(\\[:@]|www)(?=\S)", "\\1\u200b", escaped)


def create_file_name(text: str, suffix: str) -> str:
    """Derive a safe file name from a user's text.

    Parameters
    ----------
    text : str
        The stem. Runs of other characters than letters and digits become a hyphen.
    suffix : str
        Appended unchanged.

    Returns
    -------
    str
        A stem of at most 60 characters, and `suffix`.
    """
    return (re.sub(r"[^\w]+", "-", text).strip("-")[:60] or "mien") + suffix


def render_error(error: Exception | str) -> None:
    """Show an error message as plain text.

    Parameters
    ----------
    error : Exception or str
        The message, or an exception that was written for the user.
    """
    st.error(escape_markdown(error))


@contextmanager
def render_errors() -> Iterator[None]:
    """Show a ``MienError`` here, and continue the script."""
    try:
        yield
    except MienError as error:
        render_error(error)


def render_download_button(
    label: str, create_content: Callable[[], bytes | str], name: str, suffix: str
) -> None:
    """Draw a button that creates its file only when it is clicked.

    Parameters
    ----------
    label : str
        The button's label.
    create_content : callable
        Returns the file. It runs outside the script thread, so it cannot call `get_workspace`.
    name, suffix : str
        Passed to `create_file_name`.
    """
    st.download_button(label, create_content, create_file_name(name, suffix), on_click="ignore")


def render_chart(
    figure: Figure,
    key: str,
    *,
    clickable: bool = False,
    on_click: Callable[[Any], object] | None = None,
) -> list[Any]:
    """Show a Plotly figure. `chart_touch.js` makes a tap select the same point as a click.

    Parameters
    ----------
    figure : Figure
        Its points need `customdata` to be clickable.
    key : str
        Unique on the page.
    clickable : bool, default=False
        Whether points can be selected. Implied by `on_click`.
    on_click : callable, optional
        Receives the `customdata` of a newly selected point, before the script reruns.

    Returns
    -------
    list
        The `customdata` of the selected points.
    """
    if not (clickable or on_click):
        st.plotly_chart(figure, key=key, config=_PLOTLY_CONFIG)
        return []

    def list_selected(event: Any) -> list[Any]:
        points = event["selection"]["points"]
        return [point["customdata"] for point in points if "customdata" in point]

    def handle_selection() -> None:
        if on_click and (selected := list_selected(st.session_state[key])):
            on_click(selected[0])

    return list_selected(
        st.plotly_chart(
            figure,
            key=key,
            config=_PLOTLY_CONFIG,
            on_select=handle_selection,
            selection_mode="points",
        )
    )


def render_pills(label: str, options: Iterable[Any], **arguments: Any) -> Any:
    """Draw pills that wrap. In a column they would otherwise scroll and hide most options.

    Parameters
    ----------
    label, options, **arguments
        Passed to `st.pills`.

    Returns
    -------
    object
        The selection.
    """
    return st.pills(label, options, wrap=True, **arguments)


def format_label(face: Face) -> str:
    """Format a face's label as a heading.

    Parameters
    ----------
    face : Face
        The result to describe.

    Returns
    -------
    str
        Unescaped text. It is capitalized unless it is a user's own class name.
    """
    return face.label if face.label == face.expression else face.label.capitalize()


def format_reading_html(face: Face, *, numbered: bool = False, has_heading: bool = True) -> str:
    """Format the label, the score bars, the pose and any hints as one element.

    Parameters
    ----------
    face : Face
        The result to show.
    numbered : bool, default=False
        Whether the heading starts with the face's id and color.
    has_heading : bool, default=True
        False omits the label, for a page that shows it elsewhere.

    Returns
    -------
    str
        HTML for `st.html`.
    """
    details = [f"Turn {face.yaw:z.0f}°, nod {face.pitch:z.0f}°, tilt {face.roll:z.0f}°."]
    if face.level:
        mouth_share = 1 - (face.eye_share or 0)
        details.insert(0, f"Strength {face.level} of 3, {mouth_share:.0%} of it from the mouth.")
    if face.expression and face.scores[face.expression] < max(face.scores.values()):
        details.insert(0, "The label waits until a change lasts.")
    hints = "".join(
        f"<br><b>{name.capitalize()}: {HINTS[name].lower()}.</b>" for name in face.warnings
    )
    dot = f'<span style="color:{get_face_color(face.id)}">■</span> {face.id}: ' if numbered else ""
    heading = f'<h3 style="margin:0 0 .4em">{dot}{escape(format_label(face))}</h3>'
    return (
        f'<div class="reading">{heading if has_heading else ""}'
        f"{svg.draw_bars(face.bars)}"
        f'<p style="font-size:.9em;margin:.5em 0 .8em">{" ".join(details)}{hints}</p></div>'
    )


def format_svg_html(markup: str, width: str = "100%") -> str:
    """Wrap SVG in an image element, because `st.html` strips inline SVG.

    Parameters
    ----------
    markup : str
        An SVG document. Its `aria-label` becomes the alternative text.
    width : str, default="100%"
        A CSS length.

    Returns
    -------
    str
        HTML for `st.html`.
    """
    title = re.search(r'aria-label="([^"]*)"', markup)
    source = f"data:image/svg+xml,{quote(markup, safe=' =,/:')}"
    return f'<img alt="{title[1] if title else ""}" style="width:{width}" src="{source}">'
