"""A replica among the other users of a database: wide and many tables, views, grants, publications and a pooler."""

import copy
import sqlite3
import subprocess
from contextlib import closing

import pytest
from pgbouncer import pooled
from postgres_server import PASSWORD, USER, PostgresServer
from replica_model import History
from replicas import Postgresql, Sql, Sqlite, ddl, delete, insert, later, transactions, update
from support import PROGRAM, json_lines, redoflow, wait_until, write

CREATE = ddl("create table s.t (id number(9) primary key, v varchar2(9), kg number(5))")
ONE = insert({"ID": 1, "V": "a", "KG": 5})
WIDE = ddl(
    "create table s.t (id number(9) primary key, v varchar2(9), "
    f"{', '.join(f'c{n} varchar2(9)' for n in range(300))}, kg number(5))"
)
both_layouts = pytest.mark.parametrize("create", [CREATE, WIDE], ids=["plain", "split"])


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("varchar2(40)", lambda n: f"{n:023}"),
        ("number", lambda n: f"0.{n:037}1"),
        ("timestamp(9)", lambda n: Sql(f"TO_TIMESTAMP('2031-07-09 18:05:42.{n:08}1')")),
    ],
)
def test_a_thousand_filled_columns(replica, kind, value):
    names = [f"C{number}" for number in range(999)]
    create = ddl(f"create table s.t (id number(9) primary key, {', '.join(f'{name} {kind}' for name in names)})")
    full = {name: value(number) for number, name in enumerate(names)}
    steps = [[insert({"ID": key, **full}) for key in (1, 2)], update({"ID": 1, **full}, {"ID": 3, **full})]
    steps += [update({"ID": 3}, {"C998": None}), delete({"ID": 2})]
    expected = redoflow("replay", stdin=json_lines(*transactions(create, steps[0]))).afters[-1] | {
        "ID": 3,
        "C998": None,
    }
    for count in (2, 4):
        replica.replay(*transactions(create, *steps[:count]))
    (found,) = replica.rows('SELECT * FROM "S.T"')
    assert [name for name in names if found[name] is None] == ["C998"]
    assert replica.history("--as-of", 999).afters == [expected]
    if replica.is_postgresql and kind.startswith("varchar2"):
        assert replica.rows('SELECT * FROM "S.T.as_of"(999)') == [found]


def many_tables(count):
    return [
        "--dictionary",
        write("t.sql", "".join(f"create table s.t{n} (id number(9) primary key);" for n in range(count))),
    ]


@pytest.mark.parametrize("options", [[], ["--merge-interval", "1h"]])
def test_more_tables_than_postgresql_can_lock_at_once(options):
    # A sixteenth of the usual room for locks, which then stands for 10,000 tables.
    count = 625
    with PostgresServer("fsync = off", "max_connections = 10", "max_locks_per_transaction = 40") as server:
        replica = Postgresql(server)
        one_transaction = [insert({"ID": 1}, f"T{n}") for n in range(count)]
        rows = transactions(one_transaction, *(insert({"ID": 2}, f"T{n}") for n in range(count)))
        replica.replay(*rows, options=[*many_tables(count), *options])
        assert replica.values("SELECT count(*) FROM redoflow_tables WHERE merged = journaled") == [(count,)]
        assert replica.table("S.T0") == replica.table(f"S.T{count - 1}") == [{"ID": 1}, {"ID": 2}]
        assert (replica.state["transactions"], replica.changes()) == (1 + count, 2 * count)
        replica.replay(*later(ddl("drop user s cascade", None), scn=9000))
        assert replica.values("SELECT count(*) FROM redoflow_tables WHERE name LIKE '%.dropped'") == [(count,)]


def test_sqlite_stays_sound_when_many_tables_are_made_at_once():
    steps = [insert({"ID": n}, f"T{n}") for n in range(300)]
    steps[150:150] = [ddl("alter table s.t7 add (v date)", "T7")]
    Sqlite().replay(*transactions(*steps), options=many_tables(300))
    with closing(sqlite3.connect("replica.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert [database.execute(f'SELECT "ID" FROM "S.T{n}"').fetchone()[0] for n in range(300)] == list(range(300))


def role(postgresql, name):
    postgresql.execute(f"DROP ROLE IF EXISTS {name}; CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
    postgresql.execute(f"GRANT USAGE ON SCHEMA public TO {name}")


def as_role(postgresql, name, query):
    return postgresql.execute(f"SET ROLE {name}; {query}").split()


@both_layouts
def test_views_indexes_and_grants_outlive_a_widening(postgresql, create):
    postgresql.replay(*transactions(create, ONE))
    role(postgresql, "analyst")
    postgresql.execute(f"""
        CREATE VIEW mine WITH (security_barrier) AS SELECT "ID", "KG" FROM "S.T";
        CREATE MATERIALIZED VIEW totals AS SELECT sum("KG") AS kg FROM mine;
        CREATE UNIQUE INDEX of_totals ON totals (kg);
        CREATE VIEW past AS SELECT "ID", "KG" FROM "S.T.as_of"(104);
        CREATE INDEX by_kg ON {"redoflow_rows_1_2" if create is WIDE else '"S.T"'} ("KG");
        COMMENT ON VIEW mine IS 'kept'; GRANT SELECT ON mine, "S.T" TO analyst; GRANT SELECT ("KG") ON past TO analyst;
        GRANT SELECT ON "S.T.journal" TO analyst; ALTER MATERIALIZED VIEW totals OWNER TO analyst;
        ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO analyst""")
    facts = """SELECT relname, relowner::regrole::text, reloptions, obj_description(oid, 'pg_class'),
                      has_table_privilege('analyst', oid, 'SELECT') AS reads,
                      has_table_privilege('analyst', oid, 'DELETE') AS deletes
                 FROM pg_class WHERE relname IN ('mine', 'totals', 'of_totals', 'past', 'by_kg', 'S.T') ORDER BY 1"""
    before = postgresql.rows(facts)
    steps = [ddl("alter table s.t modify (id number(12), kg number(9,2))"), ddl("alter table s.t add (n date)")]
    postgresql.replay(*later(*steps, update({"ID": 1}, {"ID": 10**11, "KG": "0.25"})))
    assert (len(before), postgresql.rows(facts)) == (6, before)
    assert as_role(postgresql, "analyst", 'SELECT * FROM mine; SELECT "KG" FROM past') == [f"{10**11}|0.25", "5.00"]
    postgresql.execute("DROP OWNED BY analyst")


@pytest.mark.parametrize("create", [CREATE, WIDE], ids=["plain", "split"])
def test_a_dropped_column_names_the_view_that_it_would_break(replica, create):
    replica.replay(*transactions(create, ONE))
    replica.execute('CREATE VIEW weights AS SELECT t."ID", t."KG" FROM "S.T" AS t')
    rows = later(ddl("alter table s.t drop column v"), ddl("alter table s.t drop column kg"))
    assert "view weights" in replica.replay(*rows, exit=1).errors
    assert replica.values("SELECT * FROM weights") == [(1, 5)]
    replica.execute("DROP VIEW weights")
    replica.replay(*rows)


def test_a_table_that_is_split_keeps_its_views_and_grants(postgresql):
    postgresql.replay(*transactions(CREATE, ONE))
    role(postgresql, "analyst")
    postgresql.execute('CREATE VIEW mine AS SELECT "KG" FROM "S.T"; GRANT SELECT ON "S.T" TO analyst')
    more = ddl(f"alter table s.t add ({', '.join(f'c{n} varchar2(9)' for n in range(300))})")
    postgresql.replay(*later(more, update({"ID": 1}, {"C299": "z", "KG": 6})))
    assert as_role(postgresql, "analyst", 'SELECT "C299" FROM "S.T"') == ["z"]
    assert postgresql.values("SELECT * FROM mine") == [(6,)]
    postgresql.execute("DROP OWNED BY analyst")


def test_a_column_that_moves_to_another_part_takes_its_indexes_along(postgresql):
    names = [f"C{n}" for n in range(400)]
    create = ddl(f"create table s.t (id number(9) primary key, {', '.join(f'{name} date' for name in names)})")
    postgresql.replay(*transactions(create, insert({"ID": 1})))
    postgresql.execute("""
        CREATE INDEX mine ON "S.T" ("C399" DESC) WHERE "C398" IS NULL; CREATE PUBLICATION own FOR TABLE "S.T";
        ALTER TABLE "S.T" ADD CONSTRAINT once UNIQUE ("C399"); CREATE INDEX across ON "S.T" ("C0", "C399");
        ALTER TABLE "S.T" ENABLE ROW LEVEL SECURITY""")
    rows = later(ddl(f"alter table s.t modify ({', '.join(f'{name} timestamp(9)' for name in names[:100])})"))
    assert "row-level security" in postgresql.replay(*rows, exit=1).errors
    postgresql.execute('ALTER TABLE "S.T" DISABLE ROW LEVEL SECURITY')
    assert "the index across" in postgresql.replay(*rows, exit=1).errors
    postgresql.execute("DROP INDEX across")
    postgresql.replay(*rows)
    published = postgresql.values("SELECT tablename FROM pg_publication_tables ORDER BY 1")
    postgresql.execute("DROP PUBLICATION own")
    assert published == [("redoflow_rows_1_1",), ("redoflow_rows_1_2",)]
    found = postgresql.values("SELECT tablename FROM pg_indexes WHERE indexname IN ('mine', 'once')")
    assert found == [("redoflow_rows_1_2",)] * 2


def test_a_subscriber_gets_every_table():
    history = History(31, 60, ddl_share=0)
    lines = json_lines(*history.dump).splitlines(keepends=True)
    with PostgresServer("fsync = off", "wal_level = logical") as source, PostgresServer("fsync = off") as other:
        replica, subscriber = Postgresql(source), Postgresql(other)
        replica.execute("CREATE PUBLICATION everything FOR ALL TABLES")
        redoflow("replay", "-o", replica.target, "--state", "state", write("first", "".join(lines[:40])))
        schema = subprocess.check_output(
            [source.programs / "pg_dump", "--schema-only", "--no-publications", replica.target], text=True
        )
        subscriber.execute(schema.replace("CREATE SCHEMA public;", ""))
        subscriber.execute(f"CREATE SUBSCRIPTION all_of_it CONNECTION '{replica.target}' PUBLICATION everything")
        redoflow("replay", "-o", replica.target, "--state", "state", write("rest", "".join(lines[40:])))
        replica.execute("DELETE FROM redoflow_trace")
        wait_until(lambda: not subscriber.values("SELECT 1 FROM pg_subscription_rel WHERE srsubstate <> 'r'"))
        wait_until(lambda: subscriber.table("redoflow_state") == [replica.state])
        history.check(subscriber)


def test_a_publication_stands_in_the_way_of_no_ddl(postgresql):
    history = History(32, 150, ddl_share=0.3)
    postgresql.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    try:
        postgresql.replay(*history.dump)
    finally:
        postgresql.execute("DROP PUBLICATION everything")
    history.check(postgresql)


def test_a_database_that_is_not_utf8_is_refused_at_the_start(server):
    server.execute("postgres", "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    assert "ENCODING 'UTF8'" in redoflow("replay", "-o", server.url("latin"), exit=1).errors
    assert server.rows("latin", "SELECT * FROM pg_tables WHERE schemaname = 'public'") == []


def test_behind_pgbouncer_it_leaves_nothing_in_the_session(postgresql):
    history = History(33, 150)
    session = """SELECT pg_backend_pid(),
                        (SELECT json_object_agg(name, setting ORDER BY name) FROM pg_settings) AS settings,
                        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory') AS locks,
                        (SELECT count(*) FROM pg_cursors) + (SELECT count(*) FROM pg_prepared_statements) AS others"""
    with pooled(postgresql.server) as port:
        behind = copy.copy(postgresql)
        behind.server = copy.copy(postgresql.server)
        behind.server.port = port
        behind.target = behind.server.url("postgres")
        behind.execute("DO $$ BEGIN END $$")  # PL/pgSQL lists its settings once a session has used it.
        before = behind.rows(session)
        with subprocess.Popen(
            [PROGRAM, "replay", "-o", behind.target, "--memory-limit", "64K"],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as first:
            first.stdin.write(json_lines(*history.dump).encode())
            first.stdin.flush()
            wait_until(lambda: behind.changes() == history.changes)
            assert behind.rows(session) == before
            # No lock keeps a second run out, so the first must notice it.
            behind.replay(*history.dump)
            assert b"another process has written" in first.communicate()[1]
        history.check(behind)
        history.check_past(behind)
        assert behind.rows(session) == before


@both_layouts
def test_only_the_reader_role_reads_the_changes(postgresql, create):
    for name in ("member", "stranger"):
        role(postgresql, name)
    postgresql.execute("ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO stranger")
    postgresql.replay(*transactions(create, ONE), options=["--reader-role", "Change readers"])
    postgresql.execute('GRANT "Change readers" TO member; GRANT SELECT ("V") ON "S.T.journal" TO stranger')
    postgresql.replay(*later(ddl("create table s.u (id number(9) primary key)", "U"), insert({"ID": 2}, "U")))
    assert as_role(postgresql, "stranger", 'SELECT "ID" FROM "S.T"') == ["1"]
    for source in ('"S.T.journal"', '"S.T.as_of"(999)', '"S.T.changes"(0, 999)', '"S.U.net_changes"(0, 999)'):
        assert as_role(postgresql, "member", f"SELECT count(*) FROM {source}") == ["1"]
        with pytest.raises(RuntimeError, match="permission denied"):
            as_role(postgresql, "stranger", f"SELECT count(*) FROM {source}")
    asked = ["--table", "S.T", "--as-of", 999]
    assert len(redoflow("history", postgresql.target.replace(USER, "member"), *asked).records) == 1
    assert "--reader-role" in redoflow("history", postgresql.target.replace(USER, "stranger"), *asked, exit=1).errors
    postgresql.execute("DROP OWNED BY member, stranger")
