"""Compute models/gallery: an average face for each target, a head turn, a group and a clip."""

import math
from collections.abc import Sequence
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from fer_core.common.classes import CLASSES
from fer_core.common.types import Array
from fer_core.media import gallery
from training import sources
from training.average_faces import compute_ferplus_average, compute_london_average
from training.expression_renderer import Expression, ExpressionRenderer

_CORNER, _UPPER_LIP, _LOWER_LIP, _NOSTRIL = 61, 39, 17, 64
_INNER_BROW, _MIDDLE_BROW, _OUTER_BROW = 107, 105, 70
_SMILE = Expression("happiness", (0.8, 0.95), {_CORNER: (-0.01, -0.05, 0.2)})
EXPRESSIONS = {
    "neutral": Expression(),
    "anger": Expression(
        "anger",
        (1.4, 0.05),
        {
            _INNER_BROW: (0.04, 0.1, 0.25),
            _NOSTRIL: (0, 0.02, 0.2),
            _CORNER: (0.01, 0.05, 0.15),
            _UPPER_LIP: (0, 0.02, 0.08),
            _LOWER_LIP: (0, -0.04, 0.13),
        },
        shows_teeth=False,
    ),
    "disgust": Expression(
        "disgust",
        (1.25, 1.1),
        {_NOSTRIL: (0, -0.04, 0.2), _UPPER_LIP: (0, -0.04, 0.12), _CORNER: (0, 0.05, 0.15)},
    ),
    "fear": Expression(
        "fear",
        (1.1, 0.8),
        {_INNER_BROW: (0.03, -0.1, 0.22), _CORNER: (-0.06, 0.05, 0.2)},
    ),
    "happiness": _SMILE,
    "sadness": Expression(
        "sadness",
        (0.6, 0.15),
        {
            _INNER_BROW: (0.03, -0.13, 0.22),
            _OUTER_BROW: (0, 0.04, 0.25),
            _CORNER: (0, 0.1, 0.2),
            _LOWER_LIP: (0, -0.02, 0.2),
        },
        shows_teeth=False,
    ),
    "surprise": Expression("surprise", (1.1, 1.1), {_MIDDLE_BROW: (0, -0.06, 0.3)}),
    "smile": _SMILE,
    "brow raise": Expression(
        "surprise", (0.6, 0), {_MIDDLE_BROW: (0, -0.08, 0.35), _INNER_BROW: (0, -0.06, 0.25)}
    ),
    "eye closure": Expression(closes_eyes=True),
    "open mouth": Expression("surprise", (0, 1.4)),
    "pucker": Expression(
        "surprise",
        (0, 0.12),
        {_CORNER: (0.14, 0, 0.25), _UPPER_LIP: (0, -0.035, 0.1), _LOWER_LIP: (0, 0.02, 0.15)},
        shows_teeth=False,
    ),
}
_TARGET_WINDOW = np.s_[70:510, 60:500]
_RAMP_FRAME_COUNT, _RAMP_FRAME_MS, _REST_MS, _HOLD_MS = 9, 60, 900, 1800
_CLIP_TARGETS = ("happiness", "surprise", "sadness", "anger")
_CLIP_SIZE, _CLIP_FPS, _CLIP_REST_FRAME_COUNT, _CLIP_HOLD_FRAME_COUNT = (640, 480), 15, 10, 22
_GROUP_TARGETS = ("surprise", "happiness", "neutral")


def _save_animation(name: str, ramp: Sequence[Array]) -> None:
    """Save a loop from rest to the target and back."""
    frames = [Image.fromarray(image[_TARGET_WINDOW]) for image in (*ramp, *ramp[-2:0:-1])]
    durations = [_RAMP_FRAME_MS] * len(frames)
    durations[0], durations[len(ramp) - 1] = _REST_MS, _HOLD_MS
    path = gallery.get_animation_path(name)
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, quality=80)


def _save_clip(ramps: Sequence[Sequence[Array]]) -> None:
    """Save a loop through several expressions, with a small head oscillation."""
    images = [
        image
        for ramp in ramps
        for image in (
            *[ramp[0]] * _CLIP_REST_FRAME_COUNT,
            *ramp[::2],
            *[ramp[-1]] * _CLIP_HOLD_FRAME_COUNT,
            *ramp[::-2],
        )
    ]
    (width, height), side = _CLIP_SIZE, len(images[0])
    with av.open(str(gallery.CLIP_PATH), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=_CLIP_FPS, options={"crf": "21"})
        stream.cctx.width, stream.cctx.height = width, height
        for index, image in enumerate(images):
            phase = math.tau * index / len(images)
            matrix: Array = cv2.getRotationMatrix2D((side / 2, side), 3 * math.sin(2 * phase), 0.92)
            matrix[:, 2] += ((width - side) / 2 + 14 * math.sin(phase), height - side + 14)
            posed: Array = cv2.warpAffine(
                image, matrix, _CLIP_SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
            )
            frame = av.VideoFrame.from_ndarray(posed, "rgb24")
            frame.pts, frame.time_base = index, Fraction(1, _CLIP_FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def main() -> None:
    """Write every file of the gallery."""
    cv2.setNumThreads(1)
    data_directory = sources.create_parser(__doc__).parse_args().data
    renderer = ExpressionRenderer(
        compute_london_average(data_directory, "neutral"),
        {label: compute_ferplus_average(data_directory, label) for label in CLASSES},
    )
    gallery.DIRECTORY.mkdir(exist_ok=True)
    intensities = (1 - np.cos(np.linspace(0, math.pi, _RAMP_FRAME_COUNT))) / 2
    ramps = {
        name: [renderer.render_face(expression, float(level)) for level in intensities]
        for name, expression in EXPRESSIONS.items()
    }
    stills = {name: ramp[-1] for name, ramp in ramps.items()}
    turned = compute_london_average(data_directory, "happiness", yaw=45).image
    stills["head turn"] = np.clip(turned, 0, 255).astype(np.uint8)
    stills["group"] = np.hstack([stills[name][:, 70:-70] for name in _GROUP_TARGETS])
    for name, image in stills.items():
        Image.fromarray(image).save(gallery.get_photo_path(name), quality=90)
    for name in ramps.keys() - {"neutral"}:
        _save_animation(name, ramps[name])
    _save_clip([ramps[name] for name in _CLIP_TARGETS])


if __name__ == "__main__":
    main()
