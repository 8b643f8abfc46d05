"""People, their rounds and their assessments, behind an authorization check."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fer_app.stores import profiles, schema
from fer_app.stores.database import Database
from fer_app.stores.entities import Activity, Assessment, Contents, Person, PracticeRecord, Tally
from fer_app.stores.practice_store import PracticeStore
from fer_app.stores.reader import Reader
from fer_core.analysis.practice_targets import get_available_targets
from fer_core.common.classes import normalize_text
from fer_core.common.errors import MienError
from fer_core.common.settings import get_settings


class RecordStore:
    """The records in Mien's home directory.

    Aliases that differ only in case or whitespace name the same person. In the movements
    wording, loaded results leave out expression targets; backups and deletions include them.

    Parameters
    ----------
    authorize : callable
        Called without arguments before every read and write. It raises `MienError` to refuse.
    """

    def __init__(self, authorize: Callable[[], object]) -> None:
        self._authorize = authorize
        self._database = Database(get_settings().home)

    @contextmanager
    def _open_for_reading(self) -> Iterator[sqlite3.Connection]:
        self._authorize()
        with self._database.open_transaction() as connection:
            yield connection

    @contextmanager
    def _open_for_writing(self) -> Iterator[sqlite3.Connection]:
        self._authorize()
        with self._database.open_transaction(write=True) as connection:
            yield connection
        self._database.update_backup()

    def list_people(self, *, include_archived: bool = False) -> list[Person]:
        """List people in the order of their aliases.

        Parameters
        ----------
        include_archived : bool, default False
            Whether to include archived people.

        Returns
        -------
        list of Person
            Their profiles, without rounds.
        """
        with self._open_for_reading() as connection:
            people = Reader(connection).read_people()
        listed = (person for person in people if include_archived or not person.archived)
        return sorted(listed, key=lambda person: normalize_text(person.alias))

    def add_people(self, people: Sequence[Person]) -> list[Person]:
        """Add people in one transaction. A person whose alias is known is left as stored.

        Parameters
        ----------
        people : sequence of Person
            New profiles.

        Returns
        -------
        list of Person
            The stored person for each argument, in the same order.
        """
        with self._open_for_writing() as connection:
            return profiles.add_people(connection, people)

    def update_people(self, person_ids: Collection[str], **changes: Any) -> Contents:
        """Change the same attributes of one or more people.

        Parameters
        ----------
        person_ids : collection of str
            The people to change.
        **changes
            New values by attribute name of `Person`.

        Returns
        -------
        Contents
            The rows as they were, for `undo_change`.
        """
        with self._open_for_writing() as connection:
            return profiles.update_people(connection, person_ids, changes)

    def merge_people(self, source_id: str, destination_id: str) -> Contents:
        """Move everything about one person to another, and remove the first.

        Parameters
        ----------
        source_id, destination_id : str
            The person to remove, and the person who receives their records.

        Returns
        -------
        Contents
            The rows as they were, for `undo_change`.
        """
        with self._open_for_writing() as connection:
            return profiles.merge_people(connection, source_id, destination_id)

    def save_round(self, record: PracticeRecord, alias: str) -> Person:
        """Save a round under an alias, adding the person if the alias is new.

        Parameters
        ----------
        record : PracticeRecord
            Its `person_id` is ignored. Saving the same `id` again adds no second round.
        alias : str
            As typed.

        Returns
        -------
        Person
            The owner of the round.
        """
        with self._open_for_writing() as connection:
            [person] = profiles.add_people(connection, [Person(alias=alias)])
            record = record.model_copy(update={"person_id": person.id})
            schema.write_contents(connection, Contents(rounds=[record]))
        return person

    def delegate_practice(self, person_id: str) -> PracticeStore:
        """Delegate the right to practise as one person, and nothing else.

        Parameters
        ----------
        person_id : str
            The person.

        Returns
        -------
        PracticeStore
            Needs no further authorization.
        """
        self._authorize()
        return PracticeStore(self._database, person_id)

    def save_assessment(self, assessment: Assessment) -> None:
        """Save an assessment, replacing one with the same `id`.

        Parameters
        ----------
        assessment : Assessment
            Its `person_id` names a stored person, and its `document` holds no NaN.
        """
        with self._open_for_writing() as connection:
            owner = Reader(connection).read_person(assessment.person_id)
            owned = assessment.model_copy(update={"person_id": owner.id})
            schema.write_contents(connection, Contents(assessments=[owned]))

    def load_rounds(
        self, person_id: str | None = None, *, include_attempts: bool = True
    ) -> list[PracticeRecord]:
        """Load rounds, oldest first.

        Parameters
        ----------
        person_id : str, optional
            Defaults to all people.
        include_attempts : bool, default True
            As for `Reader.read_rounds`.

        Returns
        -------
        list of PracticeRecord
            With the results that the wording allows.
        """
        with self._open_for_reading() as connection:
            rounds = Reader(connection).read_rounds(person_id, include_attempts=include_attempts)
        if get_settings().wording == "expressions":
            return rounds
        targets = get_available_targets()
        return [
            r.model_copy(update={"results": tuple(x for x in r.results if x.target in targets)})
            for r in rounds
        ]

    def load_assessments(self, person_id: str | None = None) -> list[Assessment]:
        """Load assessments, oldest first.

        Parameters
        ----------
        person_id : str, optional
            Defaults to all people.

        Returns
        -------
        list of Assessment
            As saved.
        """
        with self._open_for_reading() as connection:
            return Reader(connection).read_assessments(person_id)

    def load_person_contents(self, person_id: str) -> Contents:
        """Load everything about one person, whatever the wording setting.

        Parameters
        ----------
        person_id : str
            A present or former ID.

        Returns
        -------
        Contents
            One person, with their rounds and assessments.
        """
        with self._open_for_reading() as connection:
            reader = Reader(connection)
            return reader.read_person_contents(reader.read_person(person_id))

    def load_tallies(self, person_ids: Collection[str]) -> list[Tally]:
        """Load only the counts that progress reports need.

        Parameters
        ----------
        person_ids : collection of str
            The people to include.

        Returns
        -------
        list of Tally
            One for each round and target, each person's in chronological order.
        """
        targets = set(get_available_targets())
        with self._open_for_reading() as connection:
            tallies = Reader(connection).read_tallies(person_ids)
        return [tally for tally in tallies if tally.target in targets]

    def load_activity(self) -> dict[str, Activity]:
        """Return the counts and the latest round's time, by person ID."""
        with self._open_for_reading() as connection:
            return Reader(connection).read_activity()

    def _delete_contents(self, select_rows: Callable[[Reader], Contents]) -> Contents:
        with self._open_for_writing() as connection:
            contents = select_rows(Reader(connection))
            if contents == Contents():
                raise MienError("That has been deleted already.")
            # Backups first: a kill in between leaves a record that can be deleted again.
            self._database.delete_from_backups(contents)
            schema.delete_rows(connection, contents)
        return contents

    def delete_person(self, person_id: str) -> Contents:
        """Erase everything about one person, from the automatic backups too.

        Parameters
        ----------
        person_id : str
            A present ID. A former ID matches no person.

        Returns
        -------
        Contents
            The rows as they were, for `undo_change`.
        """

        def select_rows(reader: Reader) -> Contents:
            people = [person for person in reader.read_people() if person.id == person_id]
            return reader.read_person_contents(people[0]) if people else Contents()

        return self._delete_contents(select_rows)

    def delete_entries(self, person_id: str, entry_ids: Collection[str]) -> Contents:
        """Delete rounds or assessments, from the automatic backups too.

        Parameters
        ----------
        person_id : str
            Their owner.
        entry_ids : collection of str
            IDs of rounds, of assessments, or of both.

        Returns
        -------
        Contents
            The rows as they were, for `undo_change`.
        """
        return self._delete_contents(
            lambda reader: Contents(
                rounds=[r for r in reader.read_rounds(person_id) if r.id in entry_ids],
                assessments=[a for a in reader.read_assessments(person_id) if a.id in entry_ids],
            )
        )

    def undo_change(self, contents: Contents) -> None:
        """Reverse a deletion, a merge or an update.

        Parameters
        ----------
        contents : Contents
            As returned by the operation.
        """
        with self._open_for_writing() as connection:
            profiles.restore_contents(connection, contents)
