"""The ``mien records`` commands."""

import sys

from fer_app.stores.exports import COLUMN_NAMES, load_rows
from fer_app.stores.records import RecordStore
from fer_core.analysis.exports import CsvWriter
from fer_core.common.classes import normalize_text
from fer_core.common.errors import MienError


def export_records(alias: str | None) -> None:
    """Print stored rounds as CSV, one row for each round and target.

    Parameters
    ----------
    alias : str or None
        Restricts the output to one person.
    """
    store = RecordStore(authorize=lambda: None)  # file permissions authorize the command
    person_id = None
    if alias is not None:
        people = store.list_people(include_archived=True)
        matches = [p for p in people if normalize_text(p.alias) == normalize_text(alias)]
        if not matches:
            raise MienError(f'Nobody in the records has the alias "{alias}".')
        person_id = min(matches, key=lambda person: person.alias != alias).id
    rows = load_rows(store, person_id)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    CsvWriter(sys.stdout, COLUMN_NAMES).write_rows(rows)
