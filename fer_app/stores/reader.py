"""Reading and validating stored rows of either schema, and the migration from schema 1."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from fer_app.stores.entities import Activity, Assessment, Contents, Person, PracticeRecord, Tally
from fer_app.stores.schema import (
    ASSESSMENT_COLUMNS,
    ATTEMPT_POSITIONS,
    GOAL_KEYS,
    PERSON_COLUMNS,
    PLAN_KEYS,
    RESULT_COLUMNS,
    ROUND_COLUMNS,
    SHARED_ROUND_COLUMNS,
    Row,
    create_tables,
    derive_person_id,
    get_version,
    write_contents,
)
from fer_core.common.errors import MienError

DAMAGED_ROW_ERRORS = (ValueError, TypeError, LookupError)  # pydantic's and json's are ValueErrors


def _decode_names(row: Row, names: Mapping[str, str]) -> dict[str, Any]:
    return {attribute: row[stored] for stored, attribute in names.items()}


def _decode_person(row: Row) -> Person:
    documents = {
        "plan": _decode_names(json.loads(row["plan"]), PLAN_KEYS),
        "goals": [_decode_names(goal, GOAL_KEYS) for goal in json.loads(row["goals"])],
        "former_ids": json.loads(row["former_ids"]),
    }
    return Person(**_decode_names(row, PERSON_COLUMNS) | documents)


class Reader:
    """Decodes and validates rows.

    Parameters
    ----------
    connection : sqlite3.Connection
        A database whose row factory is `sqlite3.Row`.
    skip_damaged : bool, default False
        Whether to return the readable rows of a damaged database instead of raising.
    """

    def __init__(self, connection: sqlite3.Connection, *, skip_damaged: bool = False) -> None:
        self._connection = connection
        self._ignored_errors = (sqlite3.Error, *DAMAGED_ROW_ERRORS) if skip_damaged else ()

    def _iterate_rows[Value](
        self, query: str, person_id: str | None, decode_row: Callable[[Row], Value]
    ) -> Iterator[Value]:
        try:
            for row in self._connection.execute(query, [] if person_id is None else [person_id]):
                try:
                    yield decode_row(row)
                except self._ignored_errors:
                    continue
        except self._ignored_errors:
            return

    def read_people(self) -> list[Person]:
        """Return all people, in no particular order."""
        return list(self._iterate_rows("SELECT * FROM people", None, _decode_person))

    def read_person(self, person_id: str) -> Person:
        """Read one person, or raise `MienError`.

        Parameters
        ----------
        person_id : str
            A present ID, or that of a person who has been merged into another.

        Returns
        -------
        Person
            Under their present ID.
        """
        query = """SELECT * FROM people
            WHERE ? IN (SELECT people.id UNION ALL SELECT value FROM json_each(former_ids))"""
        for person in self._iterate_rows(query, person_id, _decode_person):
            return person
        raise MienError("That person is no longer in the records.")

    def read_rounds(
        self, person_id: str | None = None, *, include_attempts: bool = True
    ) -> list[PracticeRecord]:
        """Read rounds, oldest first.

        Parameters
        ----------
        person_id : str, optional
            Defaults to all people.
        include_attempts : bool, default True
            Whether to decode each attempt, which takes most of the time.

        Returns
        -------
        list of PracticeRecord
            With every result.
        """
        results: defaultdict[str, list[Row]] = defaultdict(list)

        def decode_result(row: Row) -> tuple[str, Row]:
            attempts = [
                dict(zip(ATTEMPT_POSITIONS, values, strict=True))
                for values in (json.loads(row["tries"]) if include_attempts else ())
            ]
            return row["round_id"], _decode_names(row, RESULT_COLUMNS) | {
                "min_difficulty": row["min_difficulty"],
                "attempts": attempts,
            }

        def decode_round(row: Row) -> PracticeRecord:
            values = {"time": row["time"], "results": results[row["id"]]}
            return PracticeRecord(**_decode_names(row, ROUND_COLUMNS) | values)

        condition = "" if person_id is None else "WHERE person_id = ?"
        owned = condition and f"WHERE round_id IN (SELECT id FROM rounds {condition})"
        query = f"SELECT * FROM results {owned} ORDER BY round_id, position"
        for round_id, result in self._iterate_rows(query, person_id, decode_result):
            results[round_id].append(result)
        query = f"SELECT * FROM rounds {condition} ORDER BY rowid"
        return sorted(self._iterate_rows(query, person_id, decode_round), key=lambda r: r.time)

    def read_assessments(self, person_id: str | None = None) -> list[Assessment]:
        """Read assessments, oldest first.

        Parameters
        ----------
        person_id : str, optional
            Defaults to all people.

        Returns
        -------
        list of Assessment
            With parsed documents.
        """

        def decode_row(row: Row) -> Assessment:
            values = {"time": row["time"], "document": json.loads(row["document"])}
            return Assessment(**_decode_names(row, ASSESSMENT_COLUMNS) | values)

        query = "SELECT * FROM assessments" + ("" if person_id is None else " WHERE person_id = ?")
        return sorted(self._iterate_rows(query, person_id, decode_row), key=lambda a: a.time)

    def read_person_contents(self, person: Person) -> Contents:
        """Return a person together with their rounds and assessments.

        Parameters
        ----------
        person : Person
            A stored person.
        """
        return Contents([person], self.read_rounds(person.id), self.read_assessments(person.id))

    def read_tallies(self, person_ids: Iterable[str]) -> list[Tally]:
        """Return the counts of each round and target, each person's in chronological order.

        Parameters
        ----------
        person_ids : iterable of str
            The people to include.
        """
        query = """
            SELECT person_id, target, coalesce(lesson_id, substr(time, 1, 10)), substr(time, 1, 10),
                prompt_level, min_difficulty, attempts, successes, overridden
            FROM (SELECT * FROM rounds WHERE person_id = ? ORDER BY julianday(time), rowid LIMIT -1)
            CROSS JOIN results ON round_id = id"""
        cursor = self._connection.cursor()
        cursor.row_factory = None
        return [Tally._make(row) for id_ in person_ids for row in cursor.execute(query, [id_])]

    def read_activity(self) -> dict[str, Activity]:
        """Return the counts and the latest round's time, by person ID."""
        query = """
            SELECT people.id, count(rounds.id), max(julianday(time)), time,
                (SELECT count(*) FROM assessments WHERE assessments.person_id = people.id)
            FROM people LEFT JOIN rounds ON rounds.person_id = people.id GROUP BY people.id"""
        return {
            id_: Activity(rounds, assessments, latest and datetime.fromisoformat(latest))
            for id_, rounds, _, latest, assessments in self._connection.execute(query)
        }

    def read_schema_1(self) -> Contents:
        """Return the rounds of a schema 1 database, with one person for each alias."""

        def decode_row(row: Row) -> tuple[Person, PracticeRecord]:
            person = Person(id=derive_person_id(row["alias"]), alias=row["alias"])
            results = [
                dict(
                    zip(RESULT_COLUMNS.values(), values, strict=True),
                    min_difficulty=row["difficulty"],
                )
                for values in json.loads(row["results"])
            ]
            values = {"person_id": person.id, "time": row["time"], "results": results}
            return person, PracticeRecord(**_decode_names(row, SHARED_ROUND_COLUMNS) | values)

        pairs = list(self._iterate_rows("SELECT * FROM runs", None, decode_row))
        people = {person.id: person for person, _ in pairs}
        return Contents(list(people.values()), [record for _, record in pairs])


def read_contents(connection: sqlite3.Connection, *, skip_damaged: bool = False) -> Contents:
    """Read a whole database of either schema.

    Parameters
    ----------
    connection : sqlite3.Connection
        A database whose row factory is `sqlite3.Row`.
    skip_damaged : bool, default False
        Whether to return the readable rows of a damaged database instead of raising.

    Returns
    -------
    Contents
        Every round and assessment belongs to one of its people.
    """
    reader = Reader(connection, skip_damaged=skip_damaged)
    if get_version(connection) == 1:
        return reader.read_schema_1()
    people = reader.read_people()
    person_ids = {person.id for person in people}
    return Contents(
        people,
        [r for r in reader.read_rounds() if r.person_id in person_ids and r.results],
        [a for a in reader.read_assessments() if a.person_id in person_ids],
    )


def migrate_schema(connection: sqlite3.Connection) -> None:
    """Convert a database from schema 1 to the current schema.

    Parameters
    ----------
    connection : sqlite3.Connection
        A database of schema 1 with an open transaction, which is not committed.
    """
    contents = read_contents(connection)
    create_tables(connection)
    write_contents(connection, contents)
    connection.execute("DROP TABLE runs")
