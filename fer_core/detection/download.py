"""MediaPipe's face models: extracted once from its wheel, checked, and cached."""

import hashlib
import json
import subprocess
import sys
import tempfile
import threading
import zipfile
from functools import cache
from pathlib import Path

from fer_core.common.errors import MienError
from fer_core.common.settings import get_settings
from fer_core.common.storage import MODEL_DIRECTORY, write_atomically

PIN = json.loads((MODEL_DIRECTORY / "face_models.json").read_bytes())
ANNOUNCEMENT = (
    f"Fetching the face models with pip ({PIN['requirement']}, {PIN['megabytes']} MB). "
    "This happens once; afterwards Mien needs no internet."
)
_PIP_ARGUMENTS = [
    *("download", "--no-deps", "--only-binary=:all:"),
    *("--platform", "manylinux_2_28_x86_64", "--python-version", "3.11"),
    PIN["requirement"],
]
_download_lock = threading.Lock()


def _get_cache_path(name: str) -> Path:
    return get_settings().cache / Path(PIN["files"][name]["member"]).name


def _has_expected_checksum(name: str, data: bytes) -> bool:
    return bool(hashlib.sha256(data).hexdigest() == PIN["files"][name]["sha256"])


def are_models_installed() -> bool:
    """Return whether all the models are in the cache and undamaged."""
    paths = {name: _get_cache_path(name) for name in PIN["files"]}
    return all(
        path.is_file() and _has_expected_checksum(name, path.read_bytes())
        for name, path in paths.items()
    )


def extract_models(wheel: Path) -> None:
    """Copy the models from a MediaPipe wheel into the cache.

    Parameters
    ----------
    wheel : Path
        The wheel that ``models/face_models.json`` pins.
    """
    message = f"{wheel.name} is not the {PIN['requirement']} wheel"
    try:
        with zipfile.ZipFile(wheel) as archive:
            models = {name: archive.read(file["member"]) for name, file in PIN["files"].items()}
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise MienError(f"{message}: {error}") from error
    for name, data in models.items():
        if not _has_expected_checksum(name, data):
            raise MienError(f"{message}: its {name} model has another checksum.")
        write_atomically(_get_cache_path(name), data)


def ensure_models() -> None:
    """Fetch the models if they are missing. Pip shows its progress on standard error."""
    with _download_lock:
        if are_models_installed():
            return
        print(ANNOUNCEMENT, file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory() as directory:
            pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--retries", "1"]
            # Descriptor 2, so that pip's progress never mixes with results on standard output.
            if subprocess.run([*pip, *_PIP_ARGUMENTS, "--dest", directory], stdout=2).returncode:
                raise MienError(
                    "The face models could not be fetched. Connect to the internet once and run "
                    f"`mien setup`. Or run `pip {' '.join(_PIP_ARGUMENTS)}` on another computer, "
                    "bring the file here and run `mien setup --from FILE`."
                )
            extract_models(next(Path(directory).glob("*.whl")))


@cache
def load_face_model(name: str) -> bytes:
    """Return the content of a face model's ``.tflite`` file, fetching it if necessary.

    Parameters
    ----------
    name : str
        A key of ``files`` in ``models/face_models.json``.
    """
    ensure_models()
    return _get_cache_path(name).read_bytes()
