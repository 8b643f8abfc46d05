"""Changes to people's profiles that keep each alias unique. `RecordStore` authorizes them."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from fer_app.stores import schema
from fer_app.stores.entities import Contents, Person, clean_name
from fer_app.stores.reader import Reader
from fer_core.common.classes import normalize_text
from fer_core.common.errors import MienError


def _require_free_alias(people: Sequence[Person], person: Person) -> None:
    key = normalize_text(person.alias)
    if any(other.id != person.id and normalize_text(other.alias) == key for other in people):
        raise MienError(f'Someone else is called "{person.alias}". Rename or merge one of them.')


def add_people(connection: sqlite3.Connection, people: Sequence[Person]) -> list[Person]:
    """Insert the people whose aliases are new, and return the stored person for each.

    Parameters
    ----------
    connection : sqlite3.Connection
        In a write transaction.
    people : sequence of Person
        New profiles.
    """
    stored = Reader(connection).read_people()
    by_alias = {normalize_text(person.alias): person for person in stored}
    groups = {normalize_text(person.group): person.group for person in stored}
    added = []
    for person in people:
        alias, group = clean_name(person.alias), clean_name(person.group, required=False)
        if normalize_text(alias) not in by_alias:
            group = groups.setdefault(normalize_text(group), group)
            added.append(person.model_copy(update={"alias": alias, "group": group}))
            by_alias[normalize_text(alias)] = added[-1]
    schema.write_contents(connection, Contents(added))
    return [by_alias[normalize_text(clean_name(person.alias))] for person in people]


def update_people(
    connection: sqlite3.Connection, person_ids: Collection[str], changes: dict[str, Any]
) -> Contents:
    """Change attributes of people, and return their previous rows.

    Parameters
    ----------
    connection : sqlite3.Connection
        In a write transaction.
    person_ids : collection of str
        The people to change.
    changes : dict
        New values by attribute name of `Person`. Names are cleaned in place.
    """
    if "alias" in changes:
        changes["alias"] = clean_name(changes["alias"])
    people = Reader(connection).read_people()
    if "group" in changes:
        group = clean_name(changes["group"], required=False)
        groups = {normalize_text(p.group): p.group for p in people if p.id not in person_ids}
        changes["group"] = groups.get(normalize_text(group), group)
    selected = [person for person in people if person.id in person_ids]
    if len(selected) < len(set(person_ids)):
        raise MienError("That person is no longer in the records.")
    updated = [Person(**dict(person) | changes) for person in selected]
    for before, after in zip(selected, updated, strict=True):
        if after.alias != before.alias:
            _require_free_alias(people + updated, after)
    schema.write_contents(connection, Contents(updated))
    return Contents(selected, changed_attributes=tuple(changes))


def merge_people(connection: sqlite3.Connection, source_id: str, destination_id: str) -> Contents:
    """Move one person's records to another, and return the previous rows.

    Parameters
    ----------
    connection : sqlite3.Connection
        In a write transaction.
    source_id, destination_id : str
        The person to remove, and the person who receives their records.
    """
    reader = Reader(connection)
    source, destination = (reader.read_person(i) for i in (source_id, destination_id))
    if source.id == destination.id:
        raise MienError("Choose two different people to merge.")
    before = reader.read_person_contents(source)
    before.people.append(destination)
    for table in ("rounds", "assessments"):
        connection.execute(
            f"UPDATE {table} SET person_id = ? WHERE person_id = ?",
            [destination.id, source.id],
        )
    schema.delete_rows(connection, Contents([source]))
    schema.write_contents(connection, Contents([destination.merge_profile(source)]))
    return before


def restore_contents(connection: sqlite3.Connection, contents: Contents) -> None:
    """Write previous rows back, unless one of their aliases has been taken since.

    Parameters
    ----------
    connection : sqlite3.Connection
        In a write transaction.
    contents : Contents
        The result of a deletion, a merge or an update.
    """
    others = {person.id: person for person in Reader(connection).read_people()}
    restored = []
    for person in contents.people:
        present = others.pop(person.id, None)
        if not contents.changed_attributes:
            restored.append(person)
        elif present:  # later changes of other attributes stay
            values = {name: getattr(person, name) for name in contents.changed_attributes}
            restored.append(present.model_copy(update=values))
    for person in restored:
        _require_free_alias(list(others.values()), person)
    schema.write_contents(connection, replace(contents, people=restored))
