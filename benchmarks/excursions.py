"""Accuracy and cost of excursions on the London set, beside the face mesh alone."""

import time
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from benchmarks.one_sided import (
    CONDITIONS,
    HARD_CONDITIONS,
    LANDMARK_IDS,
    displace_point,
    generate_pairs,
    recompress_image,
    transform_image,
)
from benchmarks.options import create_parser, print_row
from fer_core.analysis.analyzer import observe_photo
from fer_core.assessment.resting_face import locate_resting_face
from fer_core.common.errors import MienError
from fer_core.common.types import Array
from fer_core.excursions.comparison import compare_photos
from fer_core.excursions.face_patch import find_face_patch
from fer_core.excursions.results import SIDES, SITES
from training import sources

_MOVING_TOLERANCE, _STILL_TOLERANCE, _REPEAT_TOLERANCE = 0.15, 0.10, 0.10
_COPY_TOLERANCE_MM = 0.3
_CHEEK_ID, _DISC_RADIUS_PX = 50, 15
_DROOP_PX = 8
_DROOP_SIGMA_PX = 14  # a wider warp would also lower the eye corners, which are the reference


def _measure_flow(rest: Array, peak: Array, unit: str) -> Array:
    """Return distances of shape (site, side), with NaN where they are not measurable."""
    try:
        excursions = compare_photos(rest, peak).excursions
    except MienError:
        return np.full((len(SITES), len(SIDES)), np.nan)
    return np.array(
        [[getattr(e, unit) for e in row.values()] for row in excursions.values()], float
    )


def _measure_mesh(rest: Array, peak: Array) -> Array:
    """Return the displacements of the pose-corrected mesh in pixels, of shape (site, side)."""
    first, second = (observe_photo(image)[0] for image in (rest, peak))
    moved = second.pose.to_frontal(second.landmarks) - first.pose.to_frontal(first.landmarks)
    ids = [[LANDMARK_IDS[site][side] for side in SIDES] for site in SITES]
    return np.linalg.norm(moved[ids, :2], axis=-1) * first.pose.scale


def _report_one_sided(images: Sequence[Array], seed: int, conditions: Sequence[str]) -> None:
    groups = defaultdict(list)
    for index, image in enumerate(images):
        for pair in generate_pairs(image, 1000 * seed + index, conditions):
            order = [SIDES.index(pair.side), 1 - SIDES.index(pair.side)]
            results = _measure_flow(pair.rest, pair.peak, "pixels"), _measure_mesh(*pair[:2])
            fractions = np.array(results)[:, list(SITES).index(pair.site), order] / pair.distance_px
            size = "3 to 8 px" if pair.distance_px < 8 else "8 to 20 px"
            for name in ("every pair", f"site: {pair.site}", f"size: {size}", pair.condition):
                groups[name].append(np.abs(fractions - (1, 0)))
    print_row("Pairs", "Count", "Flow passes", "Not measurable", "Mesh passes", "Flow", "Mesh")
    for name, rows in sorted(groups.items()):
        errors = np.array(rows)  # (pair, method, moving or still side)
        flow, mesh = (errors < (_MOVING_TOLERANCE, _STILL_TOLERANCE)).all(axis=2).mean(axis=0)
        missing = np.isnan(errors[:, 0]).any(axis=1).mean()
        medians = [f"{moving:.1%}, {still:.1%}" for moving, still in np.nanmedian(errors, axis=0)]
        print_row(name, len(rows), f"{flow:.1%}", f"{missing:.1%}", f"{mesh:.1%}", *medians)
    print("The last two columns: median error on the moving side, and on the still side.\n")


def _report_repeatability(pairs: Sequence[tuple[Array, Array]], direct: Array) -> None:
    """Measure altered copies of each pair, and print their differences from `direct`."""
    variants = {
        "mirrored": [(a[:, ::-1], b[:, ::-1]) for a, b in pairs],
        "mirrored, as JPEG 95": [
            (recompress_image(a[:, ::-1], 95), recompress_image(b[:, ::-1], 95)) for a, b in pairs
        ],
        "shifted and resized": [
            (transform_image(a, 1.13, (0.5, 0.3)), transform_image(b, 0.9, (-0.4, 0.5)))
            for a, b in pairs
        ],
    }
    print_row("Variant", "Site", "Both sides within 10%", "Median mm", "95th percentile")
    for name, altered_pairs in variants.items():
        values = np.array([_measure_flow(*pair, "millimetres") for pair in altered_pairs])
        differences = np.abs(direct - (values[..., ::-1] if "mirrored" in name else values))
        is_comparable = ~np.isnan(differences).any(axis=2)
        is_close = (differences <= _REPEAT_TOLERANCE * direct).all(axis=2)
        for index, site in enumerate(SITES):
            print_row(
                name,
                site,
                f"{is_close[:, index].sum()} of {is_comparable[:, index].sum()}",
                *(f"{value:.3f}" for value in np.nanpercentile(differences[:, index], (50, 95))),
            )


def _report_covered_points(pairs: Sequence[tuple[Array, Array]]) -> None:
    """Cover one point of each smiling photo with a disc of its skin color."""
    counts = dict.fromkeys(SITES, 0)
    for index, (rest, peak) in enumerate(pairs):
        landmarks = observe_photo(peak)[0].landmarks[:, :2].astype(int)
        color = peak[*landmarks[_CHEEK_ID, ::-1]].tolist()
        for site_index, site in enumerate(SITES):
            center = landmarks[LANDMARK_IDS[site][SIDES[index % 2]]].tolist()
            covered = cv2.circle(peak.copy(), center, _DISC_RADIUS_PX, color, cv2.FILLED)
            counts[site] += int(
                np.isnan(_measure_flow(rest, covered, "pixels")[site_index, index % 2])
            )
    print(f"Covered points that are not measurable, of {len(pairs)}: {counts}")


def _report_real(pairs: Sequence[tuple[Array, Array]]) -> None:
    start_s = time.process_time()
    direct = np.array([_measure_flow(*pair, "millimetres") for pair in pairs])
    comparison_ms = 1000 * (time.process_time() - start_s) / len(pairs)
    copies = {
        quality: np.array(
            [_measure_flow(a, recompress_image(a, quality), "millimetres") for a, _ in pairs]
        )
        for quality in (80, 60, 40)
    }
    print_row(
        "Site",
        "Measurable",
        "Median mm",
        *(f"Largest mm in a copy at quality {quality}" for quality in copies),
    )
    for index, site in enumerate(SITES):
        print_row(
            site,
            f"{(~np.isnan(direct[:, index]).any(axis=1)).sum()} of {len(pairs)}",
            f"{np.nanmedian(direct[:, index]):.1f}",
            *(f"{distances[:, index].max():.2f}" for distances in copies.values()),
        )
    for quality, distances in copies.items():
        count = int((distances < _COPY_TOLERANCE_MM).all(axis=(1, 2)).sum())
        print(f"Copies at quality {quality} under 0.3 mm at every point: {count} of {len(pairs)}")
    _report_repeatability(pairs, direct)
    mismatches = {
        "different people": [(pairs[i - 1][0], peak) for i, (_, peak) in enumerate(pairs)],
        "one photo mirrored": [(rest, peak[:, ::-1]) for rest, peak in pairs],
    }
    for name, wrong_pairs in mismatches.items():
        count = sum(bool(np.isnan(_measure_flow(*pair, "pixels")).all()) for pair in wrong_pairs)
        print(f"Refused, {name}: {count} of {len(pairs)}")
    print(f"One comparison, with face detection: {comparison_ms:.0f} ms of CPU time")


def _report_resting_faces(pairs: Sequence[tuple[Array, Array]]) -> None:
    """Lower one point by 8 px, and print how much of that shows as a difference between sides."""
    cases = ("brow", "brow height", -1), ("mouth_corner", "mouth corner below the eyes", 1)
    fractions, scale_ratios = defaultdict(list), []
    for index, (image, smile) in enumerate(pairs):
        side, other_side = SIDES[index % 2], SIDES[1 - index % 2]
        landmarks, patch = observe_photo(image)[0].landmarks, find_face_patch(image, "rest")
        before = locate_resting_face(patch)
        for site, name, sign in cases:
            point = landmarks[LANDMARK_IDS[site][side], :2]
            lowered = displace_point(image, point, np.array([0, _DROOP_PX]), _DROOP_SIGMA_PX)
            after = locate_resting_face(find_face_patch(lowered, "rest"))
            distances = np.array(
                [
                    [face.measure_distance(name, s) for s in (side, other_side)]
                    for face in (before, after)
                ],
                float,
            )
            differences = distances @ (1, -1) * (before.source_scale, after.source_scale)
            fractions[name].append(sign * (differences[1] - differences[0]) / _DROOP_PX)
        other = find_face_patch(smile, "smile")
        first_mm, second_mm = (p.millimetres_per_pixel * p.pose.scale for p in (patch, other))
        scale_ratios.append(first_mm / second_mm)
    for name, values in fractions.items():
        low, median, high = np.percentile(values, (10, 50, 90))
        print(f"At rest, {name}: shows {median:.0%} of a droop ({low:.0%} to {high:.0%})")
    print(f"Iris scale between two photos of one person: {np.std(scale_ratios):.1%} (SD)")


def main() -> None:
    """Print the tables of docs/assess.md."""
    parser = create_parser(__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the people tuned on")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    photos = {
        (photo.subject, photo.label == "neutral"): photo
        for photo in sources.load_london(options.data)
        if photo.yaw == 0 and photo.held_out != options.tuning
    }
    subjects = sorted({subject for subject, _ in photos})
    pairs = [
        (photos[name, True].read_image(), photos[name, False].read_image()) for name in subjects
    ]
    for conditions in (CONDITIONS, HARD_CONDITIONS):
        _report_one_sided([rest for rest, _ in pairs], options.seed, conditions)
    _report_real(pairs)
    _report_covered_points(pairs)
    _report_resting_faces(pairs)


if __name__ == "__main__":
    main()
