"""The part of the records that a pupil's grant can access."""

from fer_app.stores import schema
from fer_app.stores.database import Database
from fer_app.stores.entities import Contents, Plan, PracticeRecord
from fer_app.stores.reader import Reader


class PracticeStore:
    """Reads one person's plan and saves their rounds. `RecordStore.delegate_practice` creates it.

    Parameters
    ----------
    database : Database
        The records.
    person_id : str
        The person. After a merge, the person into whom they were merged.
    """

    def __init__(self, database: Database, person_id: str) -> None:
        self._database, self.person_id = database, person_id

    def load_plan(self) -> Plan:
        """Return the person's current plan."""
        with self._database.open_transaction() as connection:
            return Reader(connection).read_person(self.person_id).plan

    def save_round(self, record: PracticeRecord) -> None:
        """Save or update a round. It makes no backup, so that it can run after each attempt.

        Parameters
        ----------
        record : PracticeRecord
            Its `person_id` is ignored.
        """
        with self._database.open_transaction(write=True) as connection:
            owner = Reader(connection).read_person(self.person_id)
            owned = record.model_copy(update={"person_id": owner.id})
            schema.write_contents(connection, Contents(rounds=[owned]))

    def update_backup(self) -> None:
        """Bring the automatic backup up to date."""
        self._database.update_backup()
