"""Access to a set's files by relative path: in a ZIP archive, among uploads, or on disk."""

import io
import os
import posixpath
import unicodedata
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path, PurePosixPath

from fer_core.common.errors import MienError
from fer_core.media.file_types import is_media, is_system_file

MAX_ZIP_ENTRIES = 50_000
MAX_ZIP_BYTES = 2_000_000_000
MAX_MEMBER_BYTES = 100_000_000
type Opener = Callable[[], Path | bytes]
"""Returns a file's path on disk, or its content."""


def _open_zip(source: Path | bytes) -> zipfile.ZipFile:
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        # macOS and Info-ZIP write UTF-8 names without setting the UTF-8 flag.
        return zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        # Windows writes its OEM code page. The Western one has every letter of the default cp437.
        return zipfile.ZipFile(file, metadata_encoding="cp850")


def list_zip_members(source: Path | bytes, name: str) -> dict[str, Opener]:
    """List a ZIP archive. Members are read into memory on demand, and never written to disk.

    Parameters
    ----------
    source : Path or bytes
        Path or content of the archive.
    name : str
        File name, for messages.

    Returns
    -------
    dict of str to Opener
        Members by NFC-normalized relative path, sorted, without system files.
    """
    too_many = f"{name} holds more than {MAX_ZIP_ENTRIES:,} files. Split it, or use a folder."
    # Count signatures in the raw bytes first, because parsing a million entries is itself slow.
    if isinstance(source, bytes) and source.count(b"PK\x01\x02") > 2 * MAX_ZIP_ENTRIES:
        raise MienError(too_many)
    try:
        archive = _open_zip(source)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise MienError(f"{name} is not a ZIP file, or is cut off.") from error
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    if len(entries) > MAX_ZIP_ENTRIES:
        raise MienError(too_many)
    if sum(entry.file_size for entry in entries) > MAX_ZIP_BYTES:
        raise MienError(f"{name} unpacks to more than {MAX_ZIP_BYTES // 10**9} GB. Use a folder.")
    if any(entry.flag_bits & 1 for entry in entries):
        raise MienError(f"{name} is locked with a password. Make it again without one.")
    by_path = {_normalize_path(entry.filename).lstrip("/"): entry for entry in entries}
    return {
        path: partial(_read_member, archive, entry)
        for path, entry in sorted(by_path.items())
        if not is_system_file(PurePosixPath(path))
    }


def _read_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.file_size > MAX_MEMBER_BYTES:
        raise MienError(f"{entry.filename} is larger than {MAX_MEMBER_BYTES // 10**6} MB.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python decompresses the other methods without a bound on memory.
        raise MienError(f"{entry.filename} is packed by an unusual method. Make an ordinary ZIP.")
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError) as error:
        raise MienError(f"{entry.filename} is damaged inside the ZIP.") from error


def _normalize_path(path: str) -> str:
    return unicodedata.normalize("NFC", posixpath.normpath(path.replace("\\", "/")))


def _get_path_key(path: str) -> str:
    """Ignore case and Unicode composition, as Windows and macOS do."""
    return _normalize_path(path).casefold()


def match_paths(paths: Sequence[str], base: str, files: Iterable[str]) -> list[str | None]:
    """Look an index's paths up among a set's files, and nowhere else.

    A path that does not exist as written matches a file if one ends with the other and neither
    has a second match. This covers an index of bare names beside an ``images`` directory, an
    index with absolute paths, names without a suffix, and uploads that lost their directories.

    Parameters
    ----------
    paths : sequence of str
        Paths as the index lists them, with forward slashes.
    base : str
        Directory of the index, relative to the root of `files`.
    files : iterable of str
        Relative paths of the files.

    Returns
    -------
    list of str or None
        For each path, the element of `files` that it names.
    """
    file_keys = {file: _get_path_key(file) for file in files}
    by_key = {key: file for file, key in file_keys.items()}
    by_name: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for file, key in file_keys.items():
        for spelling in {key, posixpath.splitext(key)[0]} if is_media(file) else ():
            by_name[posixpath.basename(spelling)].append((f"/{spelling}", file))
    exact: dict[str, str] = {}
    inexact: dict[str, str] = {}
    for path in set(paths):
        joined, key = posixpath.join(base, path), "/" + _get_path_key(path).lstrip("/")
        if file := (joined if joined in file_keys else by_key.get(_get_path_key(joined), "")):
            exact[path] = file
            continue
        candidates = [
            file
            for spelling, file in by_name.get(posixpath.basename(key), ())
            if spelling.endswith(key) or key.endswith(spelling)
        ]
        if len(candidates) == 1:
            inexact[path] = candidates[0]
    claims = {(_get_path_key(path), file) for path, file in (exact | inexact).items()}
    claim_counts = Counter(file for _, file in claims)
    exact |= {path: file for path, file in inexact.items() if claim_counts[file] == 1}
    return [exact.get(path) for path in paths]


class DiskResolver:
    """Resolves the paths of an index on this machine, which may name any file.

    Parameters
    ----------
    base : Path
        Directory of the index.
    """

    def __init__(self, base: Path) -> None:
        self._base = base
        self._list_directory = cache(self._read_directory)

    @staticmethod
    def _read_directory(directory: Path) -> dict[str, Path]:
        return {
            _get_path_key(os.fsencode(file.name).decode(errors="replace")): file
            for file in directory.glob("*")
        }

    def _match_spelling(self, path: Path) -> Path | None:
        if os.path.exists(path):
            return path
        parent = self._match_spelling(path.parent) if path != path.parent else None
        return self._list_directory(parent).get(_get_path_key(path.name)) if parent else None

    def resolve_path(self, path: str) -> Path:
        """Find a file, ignoring case and Unicode composition.

        Parameters
        ----------
        path : str
            Path as the index lists it. A bare name is also looked up one directory down.

        Returns
        -------
        Path
            An existing path.
        """
        if found := self._match_spelling(self._base / path):
            return found
        if "/" not in path:
            candidates = [
                file
                for directory in self._list_directory(self._base).values()
                if (file := self._list_directory(directory).get(_get_path_key(path)))
            ]
            if len(candidates) == 1:
                return candidates[0]
        raise MienError(f"{self._base / path} does not exist.")
