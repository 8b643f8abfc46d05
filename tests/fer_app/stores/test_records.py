import inspect
import json
from datetime import datetime

import pytest

from fer_app.stores import exports
from fer_app.stores.backups import BackupStore
from fer_app.stores.entities import Assessment, Contents, Goal, Person
from fer_app.stores.records import RecordStore
from fer_core import MienError
from tests.records import (
    HOSTILE_TEXTS,
    create_practice_record,
    create_store,
    find_files_containing,
    save_round,
)


@pytest.fixture
def store():
    return create_store()


def save_assessment(person):
    time = datetime.fromisoformat("2026-10-01T10:00:00-05:00")
    assessment = Assessment(person_id=person.id, time=time, version=1, document={"a": [1.5, None]})
    create_store().save_assessment(assessment)
    return assessment


def load_all_records(store):
    rounds = sorted(store.load_rounds(), key=lambda record: record.id)
    return store.list_people(include_archived=True), rounds, store.load_assessments()


def test_read_creates_no_file(store, home):
    assert load_all_records(store) == ([], [], [])
    assert not home.exists()


@pytest.mark.parametrize("alias", HOSTILE_TEXTS)
def test_save_round_keeps_every_value(store, alias):
    record = create_practice_record("smile", "anger", outcomes="+t-", prompt_level="name")
    person = store.save_round(record, alias)
    assert [stored.alias for stored in store.list_people()] == [alias]
    assert store.load_rounds(person.id) == [record.model_copy(update={"person_id": person.id})]


def test_save_round_is_idempotent_and_ignores_alias_case(store):
    record = create_practice_record()
    person = store.save_round(record, "Robin")
    assert store.save_round(record, "Robin") == save_round(" robin ") == person
    assert store.load_activity()[person.id][:2] == (2, 0)


@pytest.mark.parametrize("alias", ["", " \u200b ", "x" * 41])
def test_add_people_with_invalid_alias_inserts_no_row(store, alias):
    with pytest.raises(MienError, match="40 characters"):
        store.add_people([Person(alias="valid"), Person(alias=alias)])
    assert store.list_people() == []


def test_update_people_renames_and_archives(store):
    wren, _ = store.add_people([Person(alias="wren"), Person(alias="Lark", group="Blue")])
    with pytest.raises(MienError, match="Someone else"):
        store.update_people([wren.id], alias="LARK")
    store.update_people([wren.id], alias="Wren", group="blue ", archived=True)
    assert [person.alias for person in store.list_people()] == ["Lark"]
    renamed = store.list_people(include_archived=True)[1]
    assert (renamed.alias, renamed.group) == ("Wren", "Blue")


def test_merge_people_moves_all_records_and_can_be_undone(store):
    source, destination = save_round("wren"), save_round("lark")
    store.update_people([source.id], notes="likes blue", goals=[Goal(target="smile")])
    save_assessment(source)
    write_round, before = store.delegate_practice(source.id).save_round, load_all_records(store)
    previous = store.merge_people(source.id, destination.id)
    [merged] = store.list_people()
    assert (merged.alias, merged.notes, len(merged.goals)) == ("lark", "likes blue", 1)
    assert store.load_activity()[merged.id][:2] == (2, 1)
    with pytest.raises(MienError):
        store.merge_people(source.id, destination.id)
    store.undo_change(previous)
    assert load_all_records(store) == before
    store.merge_people(source.id, destination.id)
    write_round(create_practice_record())
    assert len(store.load_rounds(destination.id)) == 3


def test_delete_person_leaves_no_bytes_and_can_be_undone(store, home):
    kestrel, _ = save_round("kestrel"), save_round("wren")
    assessment, before = save_assessment(kestrel), load_all_records(store)
    assert len(find_files_containing(home, "kestrel")) == 2
    removed = store.delete_person(kestrel.id)
    for text in ("kestrel", kestrel.id, assessment.id, removed.rounds[0].id):
        assert find_files_containing(home, text) == []
    with pytest.raises(MienError, match="deleted already"):
        store.delete_person(kestrel.id)
    store.undo_change(removed)
    assert load_all_records(store) == before


def test_delete_entries_removes_only_the_named_round_of_the_named_person(store):
    wren, lark = save_round("wren"), save_round("lark")
    save_round("wren")
    first, second = store.load_rounds(wren.id)
    with pytest.raises(MienError):
        store.delete_entries(lark.id, [first.id])
    store.delete_entries(wren.id, [first.id])
    assert store.load_rounds(wren.id) == [second]


def test_practice_store_ignores_the_records_person_id(store):
    wren, lark = save_round("wren"), save_round("lark")
    store.delegate_practice(wren.id).save_round(create_practice_record(person_id=lark.id))
    assert [len(store.load_rounds(person.id)) for person in (wren, lark)] == [2, 1]


@pytest.mark.parametrize("store_type", [RecordStore, BackupStore])
def test_every_method_requires_authorization(store_type):
    def deny_access():
        raise MienError("refused")

    refusing_store = store_type(deny_access)
    names = [name for name in vars(store_type) if not name.startswith("_")]
    assert len(names) >= 5
    for method in (getattr(refusing_store, name) for name in names):
        parameters = inspect.signature(method).parameters.values()
        with pytest.raises(MienError, match="refused"):
            method(*(Contents() for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD))


def test_movements_wording_hides_expression_results(store, setting):
    person = save_round("wren", "smile", "anger")
    setting("WORDING", "movements")
    assert [result.target for result in store.load_rounds()[0].results] == ["smile"]
    assert [tally.target for tally in store.load_tallies([person.id])] == ["smile"]
    assert b"anger" not in exports.export_csv(store)


def test_export_person_has_profile_attempts_and_assessments(store):
    person, _ = save_round("wren", outcomes="+t"), save_round("lark")
    store.update_people([person.id], notes="quiet room")
    save_assessment(person)
    document = json.loads(exports.export_person(store, person))
    assert document["person"]["notes"] == "quiet room"
    [row] = document["rounds"]
    assert [attempt["counted_by_hand"] for attempt in row["tries"]] == [False, True]
    assert document["assessments"][0]["document"] == {"a": [1.5, None]}


def test_undo_of_an_update_keeps_later_changes(store):
    person = save_round("wren")
    previous = store.update_people([person.id], goals=[Goal(target="smile")])
    store.update_people([person.id], notes="later")
    store.undo_change(previous)
    assert store.list_people() == [person.model_copy(update={"notes": "later"})]
