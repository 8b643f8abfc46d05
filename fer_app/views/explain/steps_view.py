"""How it works, step by step on the user's own photo."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fer_app.ui import inputs, widgets
from fer_app.views.explain.state import ExplainState, Subject
from fer_core.analysis.analyzer import Analyzer
from fer_core.common.types import Array
from fer_core.drawing import charts, face_figures, steps, svg

STEPS = {
    "Grey": "The face is cut out and turned upright. Colour says little about an expression, so "
    "it goes.",
    "Equalised": "Grey levels are spread until each is about as common as the others, which "
    "undoes poor light.",
    "Haar feature": "Each place in the integral image holds the sum of all pixels above and to "
    "its left. Any rectangle's sum then takes four look-ups. A Haar feature is one rectangle less "
    "another.",
    "Viola-Jones": "Thousands of Haar features, in a cascade, find faces. Smaller cascades find "
    "eyes and mouths.",
    "Sobel": "The Sobel filter keeps the places where brightness changes. The pose paper fits "
    "its shape to these.",
    "LBP": "Each pixel is compared with its eight neighbours, which gives an 8-bit pattern. The "
    "patterns are counted in four regions: a description of texture.",
    "Points": "A network places 468 points on the face. The papers use 19 to 39 of them.",
    "Normalised": "Turning the points to the front, moving their centre of gravity to zero and "
    "dividing by their mean radius leaves shape alone: the same near or far, left or right.",
    "Scores": "A model turns the features into scores. Mien's own reads the small grey picture "
    "shown here.",
}


def _render_images(images: dict[str, Array]) -> DeltaGenerator:
    """Return the images' row, which has room for a result on a wide screen."""
    row = st.container(horizontal=True)
    for caption, image in images.items():
        row.image(image, caption, width=300, output_format="PNG", alt=caption)
    return row


def _render_haar_feature(state: ExplainState, gray: Array) -> None:
    label, max_top_px = "Slide the feature down the face", steps.SIDE_PX * 3 // 4
    top_px = inputs.bind_widget(state, "haar_top_px", st.slider, label, 0, max_top_px)
    feature = steps.draw_haar_feature(gray, top_px)
    images = {"The feature on the face": feature.face, "The integral image": feature.integral}
    results = _render_images(images).container(width=420)
    sums = [d - b - c + a for a, b, c, d in feature.corners]
    for name, (a, b, c, d), total in zip(("Upper", "Lower"), feature.corners, sums, strict=True):
        results.write(f"{name}: D − B − C + A = {d:,} − {b:,} − {c:,} + {a:,} = **{total:,}**")
    results.write(
        f"Lower less upper: **{sums[1] - sums[0]:,}**. It is large where dark eyes lie over "
        f"light cheeks."
    )


@st.fragment
def render_steps(state: ExplainState, subject: Subject, analyzer: Analyzer) -> None:
    """Draw the How it works view: one step of the pipeline, on this face.

    Parameters
    ----------
    state : ExplainState
        Holds the choices.
    subject : Subject
        The face to explain.
    analyzer : Analyzer
        Supplies the model and the detector.
    """
    photo, face = subject.photo, subject.face
    names = [name for name in STEPS if analyzer.model or name != "Scores"]
    step = inputs.bind_widget(
        state,
        "step",
        widgets.render_pills,
        "Step",
        names,
        required=True,
        format_func=lambda name: f"{names.index(name) + 1} · {name}",
    )
    image = photo.decode_image()
    st.write(STEPS[step])
    gray, observation = steps.extract_gray_face(image, face), face.observation
    match step:
        case "Grey":
            _render_images({"The photo": image, "The face in grey": gray})
        case "Equalised":
            pair = {"Before": gray, "After": steps.equalize_histogram(gray)}
            _render_images(pair)
            widgets.render_chart(charts.plot_histograms(pair), "histograms")
        case "Haar feature":
            _render_haar_feature(state, gray)
        case "Viola-Jones":
            full_image, parts, count = steps.draw_haar_detections(image, gray)
            _render_images(
                {f"Face boxes: {count}": full_image, "Eyes and mouth, where found": parts}
            )
        case "Sobel":
            _render_images({"Before": gray, "Edges": steps.draw_edges(gray)})
        case "LBP":
            _render_images(
                {
                    "Before": observation.crop,
                    "Patterns and regions": steps.draw_lbp_regions(observation.crop),
                }
            )
        case "Points":
            widgets.render_chart(
                face_figures.plot_face(photo.url, photo.size, face, ["mesh", "points"]), "points"
            )
        case "Normalised":
            widgets.render_chart(
                face_figures.plot_sketch(observation.shape, face.measures, ["centre of gravity"]),
                "shape",
            )
        case "Scores":
            row = _render_images({"What the network sees": observation.crop})
            row.html(svg.draw_bars(face.scores), width=420)
