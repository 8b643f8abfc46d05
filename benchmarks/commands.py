"""Time and peak memory of the commands and of ``analyze_files``, on usual and large inputs."""

import math
import os
import re
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.harness import MIEN
from benchmarks.options import create_parser, print_row
from fer_core import analyze_files
from fer_core.media.photos import encode_image, read_photo
from fer_core.media.videos import Video, write_mp4
from training import sources

_FRAME_RATE = 25
_SCALES = (1, 10)
_API_COMMAND = [sys.executable, "-c", "import sys, fer_core; fer_core.analyze_files(sys.argv[1:])"]


class Cost(NamedTuple):
    """Wall time and CPU time in seconds, and peak resident memory in megabytes."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def _get_children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure_command(
    *arguments: object, program: Sequence[str] = MIEN, one_core: bool = False
) -> Cost:
    """Run a command to its end, discarding its output.

    Parameters
    ----------
    *arguments : object
        Its arguments.
    program : sequence of str
        The command. Defaults to ``mien``.
    one_core : bool
        Whether to pin the process to one core.

    Returns
    -------
    Cost
    """
    prefix = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] * one_core
    command = [*prefix, *program, *map(str, arguments)]
    start_s, start_cpu_s, peak_kib = time.perf_counter(), _get_children_cpu_s(), 0
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an installation has bytecode
    process = subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        if match := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak_kib = int(match[1])
        time.sleep(min(0.002 + (time.perf_counter() - start_s) / 100, 0.05))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    cpu_s = _get_children_cpu_s() - start_cpu_s
    return Cost(time.perf_counter() - start_s, cpu_s, peak_kib * 1024 / 1e6)


def _link_files(directory: Path, labeled_paths: list[tuple[str, Path]], file_count: int) -> Path:
    for index, (label, path) in enumerate(islice(cycle(labeled_paths), file_count)):
        (directory / label).mkdir(parents=True, exist_ok=True)
        (directory / label / f"{index}{path.suffix}").symlink_to(path.resolve())
    return directory


def _write_clip(path: Path, source: Path, duration_s: int) -> Path:
    """Loop `source` forwards and backwards, at 720p."""
    images = [frame.rgb for frame in Video(source).frames()]
    if images[0].shape[0] != 720:
        padding = ((0, 0), (160, 160), (0, 0))
        images = [np.pad(cv2.resize(image, (960, 720)), padding) for image in images]
    looped = islice(cycle(images + images[::-1]), duration_s * _FRAME_RATE)
    path.write_bytes(write_mp4((index / _FRAME_RATE, image) for index, image in enumerate(looped)))
    return path


def _measure_call(path: Path) -> Cost:
    """Time `analyze_files` in this process, as in a notebook that has imported it."""
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    analyze_files(path, progress=False)
    return Cost(time.perf_counter() - start_s, time.process_time() - start_cpu_s, math.nan)


def _format_times(cost: Cost) -> str:
    return f"{cost.seconds:.2f} ({cost.cpu_seconds:.2f})"


def _print_costs(name: str, measure: Callable[[Path], Cost], inputs: Sequence[Path]) -> None:
    """Print the faster of two runs on the usual input, and one run on the large one."""
    usual, large = min(measure(inputs[0]) for _ in range(2)), measure(inputs[1])
    memory = "" if math.isnan(usual.megabytes) else f"{usual.megabytes:.0f}, {large.megabytes:.0f}"
    print_row(name, _format_times(usual), _format_times(large), memory)


def _measure_analysis(*paths: Path, one_core: bool = False) -> Cost:
    return measure_command("analyze", *paths, "--format", "csv", one_core=one_core)


def _compare_interfaces(description: str, inputs: Sequence[Path]) -> None:
    _print_costs(f"`analyze`: {description}", _measure_analysis, inputs)
    _print_costs("The same with `analyze_files`, already imported", _measure_call, inputs)
    measure_process = partial(measure_command, program=_API_COMMAND)
    _print_costs("The same with `analyze_files`, in a new process", measure_process, inputs)


def _measure_photos(photos: list[sources.LondonPhoto], directory: Path) -> None:
    photos = sorted(photos, key=lambda photo: photo.subject)  # any prefix has both classes
    labeled_paths = [(photo.label, photo.path) for photo in photos]
    inputs = [_link_files(directory / f"photos-{n}", labeled_paths, 40 * n) for n in _SCALES]
    _compare_interfaces("40 photos", inputs)
    _print_costs("`analyze` on one core", partial(_measure_analysis, one_core=True), inputs)
    _print_costs("`evaluate`: 40 photos", partial(measure_command, "evaluate"), inputs)
    train = partial(measure_command, "train", "--out", directory / "model.mien")
    _print_costs("`train`: 40 photos", train, inputs)
    path = directory / "large.jpg"
    path.write_bytes(encode_image(cv2.resize(read_photo(photos[0].path).rgb, (3464, 3464))))
    inputs = [_link_files(directory / f"large-{n}", [("a", path)], 4 * n) for n in _SCALES]
    _print_costs("`analyze`: 4 photos of 12 megapixels", _measure_analysis, inputs)


def _measure_videos(video_directory: Path, directory: Path) -> None:
    def write_clips(name: str, duration_s: int) -> list[Path]:
        return [
            _write_clip(directory / f"{n}-{name}", video_directory / name, duration_s * n)
            for n in _SCALES
        ]

    clips = write_clips("disgust.mp4", 3)
    _compare_interfaces("3 s of video at 720p", clips)
    inputs = [_link_files(directory / f"clips-{n}", [("a", clips[0])], 2 * n) for n in _SCALES]
    _print_costs("`analyze`: 2 such videos", _measure_analysis, inputs)
    _print_costs("`analyze`: 2 s of six faces", _measure_analysis, write_clips("six-faces.mp4", 2))


def run_benchmark(options: Namespace) -> None:
    """Print a Markdown row for each measurement.

    Parameters
    ----------
    options : Namespace
        Its ``data`` is the directory of the research data.
    """
    photos = sources.load_london(options.data)
    path = photos[0].path
    _measure_call(path)
    print_row("Command", "Usual input, s (CPU s)", "Ten times the input", "Peak memory of each, MB")
    print_row(*["---"] * 4)
    for name, measure in {
        "`--help`": partial(measure_command, "--help"),
        "`analyze`: one photo": partial(_measure_analysis, path),
        "The same with `analyze_files`, already imported": partial(_measure_call, path),
        "The same with `analyze_files`, in a new process": partial(
            measure_command, path, program=_API_COMMAND
        ),
        "`compare`": partial(measure_command, "compare", path, path),
    }.items():
        print_row(name, _format_times(min(measure() for _ in range(3))), "", "")
    with tempfile.TemporaryDirectory() as name:
        _measure_photos(photos, Path(name))
        _measure_videos(options.data / "video", Path(name))


if __name__ == "__main__":
    run_benchmark(create_parser(__doc__).parse_args())
