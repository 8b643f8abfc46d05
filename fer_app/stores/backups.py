"""Backups for staff: making one, restoring one, and repairing a damaged database."""

import sqlite3
from collections.abc import Callable
from datetime import datetime

from fer_app.stores import schema
from fer_app.stores.database import (
    DamagedRecordsError,
    Database,
    open_connection,
    verify_integrity,
)
from fer_app.stores.entities import Contents
from fer_app.stores.merging import combine_contents, find_missing_contents
from fer_app.stores.reader import DAMAGED_ROW_ERRORS, read_contents
from fer_core.common.errors import MienError
from fer_core.common.settings import get_settings


def _parse_backup(content: bytes) -> Contents:
    try:
        with open_connection(content) as connection:
            verify_integrity(connection)
            return read_contents(connection)
    except (sqlite3.Error, *DAMAGED_ROW_ERRORS) as error:
        raise MienError("That is not a backup of Mien's records, or it is damaged.") from error


class BackupStore:
    """Operations on the records' database as a whole.

    Parameters
    ----------
    authorize : callable
        Called without arguments before every operation. It raises `MienError` to refuse.
    """

    def __init__(self, authorize: Callable[[], object]) -> None:
        self._authorize = authorize
        self._database = Database(get_settings().home)

    def verify_records(self) -> None:
        """Raise `DamagedRecordsError` if the database is missing, empty or corrupt."""
        self._authorize()
        self._database.verify_records()

    def list_backup_times(self) -> list[datetime]:
        """Return when each automatic backup was last written, by the server's clock."""
        self._authorize()
        paths = self._database.list_backups()
        return [datetime.fromtimestamp(path.stat().st_mtime) for path in paths]

    def count_damaged_files(self) -> int:
        """Return the number of files that repairs have quarantined."""
        self._authorize()
        return len(self._database.list_damaged_files())

    def create_backup(self) -> bytes:
        """Return a copy of the database, to keep on another machine."""
        self._authorize()
        with self._database.open_transaction() as connection:
            verify_integrity(connection)
            connection.commit()
            return connection.serialize()

    def restore_records(self, content: bytes | None = None) -> Contents:
        """Add what the records lack from a backup. Nothing is removed.

        A damaged database is quarantined and rebuilt from the newest intact automatic backup, its
        own readable rows and `content`, in that order of precedence.

        Parameters
        ----------
        content : bytes, optional
            A backup file of schema 1 or 2.

        Returns
        -------
        Contents
            The rows that were added or, after a repair, all rows.
        """
        self._authorize()
        incoming = Contents() if content is None else _parse_backup(content)
        try:
            with self._database.open_transaction(write=True) as connection:
                verify_integrity(connection)
                restored = find_missing_contents(read_contents(connection), incoming)
                schema.write_contents(connection, restored)
        except DamagedRecordsError:
            backup = self._database.read_newest_backup()
            restored = combine_contents(self._database.recover_contents(backup), incoming)
            self._database.replace_damaged_file(restored)
        self._database.update_backup()
        return restored
