"""Combining two sets of records without losing or duplicating a row."""

from fer_app.stores.entities import Contents
from fer_core.common.classes import normalize_text


def find_missing_contents(present: Contents, incoming: Contents) -> Contents:
    """Select the rows of `incoming` that `present` lacks, and assign them to its people.

    An incoming person is matched by ID, then by a former ID, then by alias.

    Parameters
    ----------
    present : Contents
        Rows that take precedence.
    incoming : Contents
        Rows of a backup.

    Returns
    -------
    Contents
        New rounds and assessments, new people, and the merged profiles of people who were
        matched by alias.
    """
    by_id = {id_: person for person in present.people for id_ in (person.id, *person.former_ids)}
    by_alias = {normalize_text(person.alias): person for person in present.people}
    changed_people, owner_ids = {}, {}
    for person in incoming.people:
        owner = next((by_id[i] for i in (person.id, *person.former_ids) if i in by_id), None)
        if owner is None:
            owner = person
            if alias_match := by_alias.get(normalize_text(person.alias)):
                owner = by_alias[normalize_text(person.alias)] = alias_match.merge_profile(person)
            changed_people[owner.id] = owner
        owner_ids[person.id] = owner.id
    round_ids = {record.id for record in present.rounds}
    assessment_ids = {assessment.id for assessment in present.assessments}
    return Contents(
        list(changed_people.values()),
        [
            record.model_copy(update={"person_id": owner_ids[record.person_id]})
            for record in incoming.rounds
            if record.id not in round_ids
        ],
        [
            assessment.model_copy(update={"person_id": owner_ids[assessment.person_id]})
            for assessment in incoming.assessments
            if assessment.id not in assessment_ids
        ],
    )


def combine_contents(present: Contents, incoming: Contents) -> Contents:
    """Return the union of two sets of records.

    Parameters
    ----------
    present, incoming : Contents
        As for `find_missing_contents`.

    Returns
    -------
    Contents
        All of `present`, and what it lacks of `incoming`.
    """
    missing = find_missing_contents(present, incoming)
    return Contents(
        list({person.id: person for person in present.people + missing.people}.values()),
        present.rounds + missing.rounds,
        present.assessments + missing.assessments,
    )
