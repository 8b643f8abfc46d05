"""The records' files: durable transactions, rotated backups and corruption detection."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date
from functools import lru_cache
from pathlib import Path

from fer_app.stores import schema
from fer_app.stores.entities import Contents
from fer_app.stores.merging import combine_contents
from fer_app.stores.reader import DAMAGED_ROW_ERRORS, migrate_schema, read_contents
from fer_core.common.errors import MienError
from fer_core.common.storage import write_atomically

BACKUP_COUNT = 5
_CORRUPTION_CODES = {None, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}
_LOCK = threading.RLock()  # SQLite's locks do not cover the backups or the replacement of a file


class DamagedRecordsError(MienError):
    """The database is missing, empty or corrupt. `BackupStore.restore_records` recovers it."""

    def __init__(self, cause: object) -> None:
        super().__init__(
            f"The records are damaged ({cause}). Staff can repair them on the Records page."
        )
        self.cause = cause


def _is_damage(error: Exception) -> bool:
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", None)
        return (code and code & 0xFF) in _CORRUPTION_CODES
    return isinstance(error, DAMAGED_ROW_ERRORS)


@contextmanager
def open_connection(source: Path | bytes | None) -> Iterator[sqlite3.Connection]:
    """Open a database in one transaction, which commits on success and rolls back on an error.

    Parameters
    ----------
    source : Path, bytes or None
        An existing file, a serialized database, or None for an empty one in memory.

    Yields
    ------
    sqlite3.Connection
        With foreign keys enforced and `sqlite3.Row` rows.
    """
    uri = f"{source.resolve().as_uri()}?mode=rw" if isinstance(source, Path) else "file::memory:"
    with closing(sqlite3.connect(uri, uri=True)) as connection, connection:
        if isinstance(source, bytes):
            connection.deserialize(source or b"\0")
        connection.row_factory = sqlite3.Row
        # A rollback journal commits by its deletion, which only EXTRA syncs. Unlike a write-ahead
        # log it keeps no deleted rows, and secure_delete overwrites them in the file.
        for pragma in ("synchronous = EXTRA", "secure_delete = ON", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute("BEGIN IMMEDIATE")
        if source is None:
            schema.create_tables(connection)
        yield connection


def verify_integrity(connection: sqlite3.Connection) -> None:
    """Raise `sqlite3.DatabaseError` if a page of the database is corrupt.

    Parameters
    ----------
    connection : sqlite3.Connection
        The database to check.
    """
    if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("the file is corrupt")


@lru_cache(maxsize=1)
def _verify_file(path: Path, modified_ns: int) -> None:
    with open_connection(path) as connection:
        verify_integrity(connection)


def _list_numbered(directory: Path, prefix: str) -> list[Path]:
    """Order by sequence number, newest first: a server without internet has an unreliable clock."""
    return sorted(directory.glob(f"{prefix}-{'[0-9]' * 6}.sqlite"), reverse=True)


def _get_next_path(directory: Path, prefix: str) -> Path:
    number = max((int(path.stem[-6:]) for path in _list_numbered(directory, prefix)), default=0)
    return directory / f"{prefix}-{number + 1:06}.sqlite"


class Database:
    """``records.sqlite`` and the ``backups`` directory beside it. It checks no permission.

    Parameters
    ----------
    directory : Path
        Mien's home directory.
    """

    def __init__(self, directory: Path) -> None:
        self.path = directory / "records.sqlite"
        self._backup_directory = directory / "backups"

    def list_backups(self) -> list[Path]:
        """Return the automatic backups, newest first."""
        return _list_numbered(self._backup_directory, "records")

    def list_damaged_files(self) -> list[Path]:
        """Return the files that a repair has quarantined, newest first."""
        return _list_numbered(self._backup_directory, "damaged")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            with _LOCK:
                yield
        except (sqlite3.Error, OSError, *DAMAGED_ROW_ERRORS) as error:
            if _is_damage(error):
                cause = error if isinstance(error, sqlite3.Error) else "a row cannot be read"
                raise DamagedRecordsError(cause) from error
            reason = error.strerror if isinstance(error, OSError) else error
            raise MienError(
                f"The records could not be used: {reason}. Nothing was changed."
            ) from error

    @contextmanager
    def open_transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Open the database at the current schema, migrating it first if necessary.

        Parameters
        ----------
        write : bool, default False
            Whether to create the file if there has never been one.

        Yields
        ------
        sqlite3.Connection
            In one transaction, which is on the disk when the block ends.
        """
        with self._translate_errors():
            if not self.path.exists():
                if self.list_backups():
                    raise DamagedRecordsError("the file is missing")
                if write:  # atomically, so that an empty file always means corruption
                    self._write_file(Contents())
            with open_connection(self.path if self.path.exists() else None) as connection:
                if schema.get_version(connection) < schema.SCHEMA_VERSION:
                    self._write_backup(connection)
                    migrate_schema(connection)
                yield connection

    def _write_file(self, contents: Contents) -> None:
        with open_connection(None) as connection:
            schema.write_contents(connection, contents)
            connection.commit()
            write_atomically(self.path, connection.serialize())

    def verify_records(self) -> None:
        """Raise `DamagedRecordsError` if any page of the file is corrupt."""
        with self._translate_errors():
            with self.open_transaction():
                pass
            if self.path.exists():
                _verify_file(self.path, self.path.stat().st_mtime_ns)

    def _write_backup(self, connection: sqlite3.Connection) -> None:
        """Keep one backup for each day and schema version, and the `BACKUP_COUNT` newest."""
        verify_integrity(connection)
        path = _get_next_path(self._backup_directory, "records")
        with suppress(IndexError, sqlite3.Error):
            newest = self.list_backups()[0]
            with open_connection(newest) as backup:
                is_same_schema = schema.get_version(backup) == schema.get_version(connection)
            if is_same_schema and date.fromtimestamp(newest.stat().st_mtime) == date.today():
                path = newest
        write_atomically(path, connection.serialize())
        for expired in self.list_backups()[BACKUP_COUNT:]:
            expired.unlink()

    def update_backup(self) -> None:
        """Back up the committed state. A failure is logged, as the change itself is saved."""
        try:
            with self.open_transaction() as connection:
                if self.path.exists():
                    self._write_backup(connection)
        except MienError as error:
            logging.getLogger("mien").warning("No automatic backup was made. %s", error)

    def delete_from_backups(self, contents: Contents) -> None:
        """Remove rows from every copy of the database. Call inside a transaction.

        A damaged copy cannot be edited, so it is deleted whole.

        Parameters
        ----------
        contents : Contents
            The rows to remove, as for `schema.delete_rows`.
        """
        for path in self.list_backups():
            try:
                with open_connection(path) as connection:
                    schema.delete_rows(connection, contents)
            except sqlite3.Error as error:
                if not _is_damage(error):
                    raise
                path.unlink()
        for path in self.list_damaged_files():
            path.unlink()
        for draft in self._backup_directory.glob(".*/*"):  # left by a kill in write_atomically
            draft.unlink()

    def read_newest_backup(self) -> Contents:
        """Return the rows of the newest intact backup, or no rows if there is none."""
        for path in self.list_backups():
            with (
                suppress(sqlite3.Error, *DAMAGED_ROW_ERRORS),
                _LOCK,
                open_connection(path) as connection,
            ):
                verify_integrity(connection)
                return read_contents(connection)
        return Contents()

    def recover_contents(self, backup: Contents) -> Contents:
        """Complete a backup with the rows that can still be read from the damaged file.

        Parameters
        ----------
        backup : Contents
            Takes precedence, because a readable row of a corrupt file may be incomplete.

        Returns
        -------
        Contents
            `backup` and the rows that were saved after it.
        """
        with suppress(sqlite3.Error), _LOCK, open_connection(self.path) as connection:
            return combine_contents(backup, read_contents(connection, skip_damaged=True))
        return backup

    def replace_damaged_file(self, contents: Contents) -> None:
        """Copy the present file to the backup directory, and replace it atomically.

        Parameters
        ----------
        contents : Contents
            The rows of the new database.
        """
        with self._translate_errors():
            if self.path.exists() and self.path.stat().st_size:
                damaged_path = _get_next_path(self._backup_directory, "damaged")
                write_atomically(damaged_path, self.path.read_bytes())
            self.path.with_name(f"{self.path.name}-journal").unlink(missing_ok=True)
            self._write_file(contents)
