import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from fer_app.stores.backups import BackupStore
from fer_app.stores.database import BACKUP_COUNT, DamagedRecordsError, Database
from fer_app.stores.entities import Person
from fer_core import MienError
from tests.fer_app.stores.test_records import load_all_records, save_assessment
from tests.records import (
    create_practice_record,
    create_store,
    find_files_containing,
    save_round,
    simulate_full_disk,
)
from tests.test_stored import EXPECTED_RECORDS, STORED, read_all_records
from training.sources import ROOT

KILL_SCRIPT = """
import os
from fer_app.stores import reader, schema
from tests.records import create_practice_record, save_round
write_contents = schema.write_contents

def write_and_die(connection, contents):
    connection.execute("PRAGMA cache_size = 1")  # so that uncommitted pages reach the file
    write_contents(connection, contents)
    for _ in range(500):
        contents.rounds = [create_practice_record(person_id=contents.people[0].id)]
        write_contents(connection, contents)
    os.kill(os.getpid(), 9)

schema.write_contents = reader.write_contents = write_and_die
save_round("late")
"""


@pytest.fixture
def backups():
    return BackupStore(authorize=lambda: None)


def install_schema_1(home):
    home.mkdir()
    shutil.copy(STORED / "records.sqlite", home)


def age_backups(home):
    for path in Database(home).list_backups():
        os.utime(path, (0, 0))


def kill_during_write(home):
    assert subprocess.run([sys.executable, "-c", KILL_SCRIPT], cwd=ROOT).returncode == -9
    assert (home / "records.sqlite-journal").exists()


def test_transaction_syncs_the_journals_deletion(home):
    with Database(home).open_transaction(write=True) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone()[0] == "delete"
        assert connection.execute("PRAGMA synchronous").fetchone()[0] == 3  # EXTRA


def test_kill_during_save_keeps_earlier_records(home):
    save_round("wren")
    before = load_all_records(create_store())
    kill_during_write(home)
    assert load_all_records(create_store()) == before


def test_kill_during_migration_preserves_records(home):
    install_schema_1(home)
    kill_during_write(home)
    with closing(sqlite3.connect(home / "records.sqlite")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (1,)
    assert read_all_records() == {record["id"]: record for record in EXPECTED_RECORDS}


def test_migration_backs_up_schema_1_and_deletion_reaches_that_backup(home):
    install_schema_1(home)
    person = save_round("P-01")
    with closing(sqlite3.connect(Database(home).list_backups()[-1])) as connection:
        assert connection.execute("SELECT count(*) FROM runs").fetchone() == (4,)
    create_store().update_people([person.id], alias="renamed")
    create_store().delete_person(person.id)
    assert find_files_containing(home, "P-01") == find_files_containing(home, "renamed") == []
    assert len(find_files_containing(home, "Élève 2")) == 3


def test_deletion_reaches_a_merged_persons_old_backups(home):
    source, destination = save_round("kestrel"), save_round("wren")
    age_backups(home)
    create_store().merge_people(source.id, destination.id)
    assert find_files_containing(home, "kestrel")
    create_store().delete_person(destination.id)
    assert find_files_containing(home, "kestrel") == []


def test_full_disk_raises_error_and_preserves_records():
    save_round("wren")
    before = load_all_records(create_store())
    with simulate_full_disk(), pytest.raises(MienError, match="Nothing was changed"):
        save_round("late")
    assert load_all_records(create_store()) == before


def test_backups_rotate_by_day(home):
    for _ in range(BACKUP_COUNT + 2):
        save_round("wren"), save_round("wren")
        age_backups(home)
    assert [path.stem[-1] for path in Database(home).list_backups()] == list("76543")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes(path.read_bytes()[:-4096] + bytes(4096)),
        lambda path: path.unlink(),
    ],
    ids=["emptied", "overwritten", "truncated", "zeroed page", "missing"],
)
def test_damage_is_reported_and_restore_repairs_it(home, backups, damage):
    save_assessment(save_round("wren"))
    before = load_all_records(create_store())
    damage(path := home / "records.sqlite")
    damaged_content = path.read_bytes() if path.exists() else b""
    with pytest.raises(DamagedRecordsError):
        backups.verify_records()
    backups.restore_records()
    backups.verify_records()
    assert load_all_records(create_store()) == before
    quarantined = [file.read_bytes() for file in Database(home).list_damaged_files()]
    assert quarantined == [damaged_content] * bool(damaged_content)
    create_store().delete_person(before[0][0].id)
    assert find_files_containing(home, "wren") == []


def test_restore_recovers_rounds_saved_after_the_last_backup(home, backups):
    person = save_round("wren")
    create_store().delegate_practice(person.id).save_round(create_practice_record())
    with closing(sqlite3.connect(home / "records.sqlite")) as connection, connection:
        connection.execute("UPDATE rounds SET time = 'garbage' WHERE rowid = 1")
    with pytest.raises(DamagedRecordsError):
        create_store().load_rounds()
    backups.restore_records()
    assert len(create_store().load_rounds()) == 2


def test_restore_adds_only_what_is_missing(backups):
    store, kestrel, wren = create_store(), save_round("kestrel"), save_round("wren")
    save_assessment(kestrel)
    store.update_people([kestrel.id], notes="a note")
    content = backups.create_backup()
    store.update_people([wren.id], alias="renamed")
    store.delete_person(kestrel.id)
    [retyped] = store.add_people([Person(alias="Kestrel")])
    backups.restore_records(content)
    assert [(p.alias, p.notes) for p in store.list_people()] == [
        ("Kestrel", "a note"),
        ("renamed", ""),
    ]
    assert store.load_activity()[retyped.id][:2] == (1, 1)
    assert not backups.restore_records(content).rounds
    for invalid in (b"", b"hello", content[:5000]):
        with pytest.raises(MienError, match="not a backup"):
            backups.restore_records(invalid)


def test_newer_schema_is_refused_and_not_repaired(home, backups):
    save_round("wren")
    with closing(sqlite3.connect(home / "records.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 3")
    with pytest.raises(MienError, match="newer Mien"):
        backups.restore_records()
