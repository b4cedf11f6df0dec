"""`redoflow repro`: a case that fails as the input does, and that gives nothing away."""

import json
import random
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from replicas import Sql, ddl, delete, insert, update
from support import (
    PLACEHOLDER,
    PROGRAM,
    ROOT,
    ROW_1,
    ROW_2,
    XID_A,
    XID_B,
    commit,
    json_lines,
    read_json,
    read_lines,
    redoflow,
    row,
    start,
    write,
)

CASE = Path("redoflow-case")
TABLES = "create table s.t (k number primary key, v varchar2(99)); create table s.unrelated (k number);"


def repro(*rows, options=(), tables=TABLES, exit=0):
    dictionary = ["--dictionary", write("tables.sql", tables)] if tables else []
    return redoflow("repro", *dictionary, *options, stdin=json_lines(*rows), exit=exit)


def replay_case(outcome, exit):
    program, *arguments = shlex.split(outcome.output.decode())
    assert program == "redoflow"
    return redoflow(*arguments, exit=exit)


def case_rows(name="redo.jsonl"):
    return read_lines((CASE / name).read_bytes())


def survivors(*secrets):
    files = "".join(path.read_text() for path in CASE.iterdir()).lower()
    return [each for each in secrets if each.lower() in files]


def cause(errors):
    return re.findall(r"(?:byte offset \d+)?: [^:]*\. Cure: ", errors)[-1]


def shape(sql):
    return re.sub(r"\w", lambda found: "x" * len(found[0].encode()), sql)


def test_the_first_failing_transaction_is_cut_with_the_tables_in_force():
    earlier = [start(), insert({"K": 1}), commit(), ddl("alter table s.t add w number"), commit()]
    own = [start(), insert({"K": 2}, ROW_ID=ROW_1), delete({}, ROW_ID=ROW_1, ROLLBACK=1), insert({"K": 3, "W": "abc"})]
    later = [ddl("alter table s.t drop column w"), commit(), insert({"K": "worse"}), commit()]
    outcome = repro(*earlier, *own, insert({"K": 1}, "UNRELATED", XID=XID_B), commit(), commit(XID_B), *later)
    assert "confirmed: the case fails in the same way" in outcome.errors
    assert [each["SCN"] for each in case_rows()] == [106, 107, 108, 109, 111]
    assert [(each["TABLE_NAME"], each["COLUMN_NAME"]) for each in case_rows("columns.jsonl")] == [
        ("T", "K"),
        ("T", "V"),
        ("T", "W"),
    ]
    assert "redo.jsonl:4: SCN 109" in replay_case(outcome, exit=1).errors


LOB_HEAD = 'DECLARE \n loc_c CLOB; \n buf_c VARCHAR2(6180); \nBEGIN\n select "PAYLOAD" into loc_c from '
TARGET = '"TREASURY"."SALARIES"'
NAMES = ["TREASURY", "SALARIES", "BADGE_NO", "PAYLOAD", "SURNAME", "GRADE_CK", "VAULTPDB", "BONUS"]
SALARIES = "create table treasury.salaries (badge_no number primary key, surname nvarchar2(99), payload clob);"
SECRETS = ["hushed", "7654321987", "68757368", "\\u0068\\u0075", "0068\\\\0075", "тайна", "2031-07", "E+987"]
SECRET_ROWS = {
    "values": [(1, f"""insert into {TARGET}("BADGE_NO","SURNAME") values (7654321987,'O''hushed тайна');""")],
    "calls": [(3, rf"""update {TARGET} set "SURNAME" = UNISTR('hushed\0068\0075') || 'hushed' where "BADGE_NO" = 1""")],
    "stored": [(1, f"""insert into {TARGET}("COL 1","COL 2") values (HEXTORAW('c102'),HEXTORAW('68757368'));""")],
    "object": [(3, f"""update {TARGET} set "PAYLOAD" = hushed(7654321987,'hushed', hushed) /* hushed */""")],
    "lone quote": [
        (3, f"""update {TARGET} set "SURNAME" = 'it's hushed "hushed" 7654321987', "PAYLOAD" = 'hushed';""")
    ],
    "lone quote, blank": [(3, f"""update {TARGET} set "SURNAME" = 'a' "hushed" TO_DATE('2031', 'hushed') b';""")],
    "cut short": [(1, f"""insert into {TARGET}("SURNAME") values ('hushed 7654321987""")],
    "no statement": [(1, 'hushed "hushed" 7654321987 -- тайна')],
    "logical rowid": [(2, f"""delete from {TARGET} where ROWID = '*hushed7654321987';""")],
    "ddl": [
        (
            5,
            "alter table Treasury.salaries /* hushed */ add (bonus varchar2(20) default q'[it's \"hushed\"]' -- тайна\n"
            " encrypt identified by hushed constraint grade_ck"
            " check (bonus not in (7654321987, n'hushed', date '2031-07-09')))",
        )
    ],
    "ddl, piece lost": [
        (5, f"alter table {TARGET} add (bonus char(9) default 'a, grade_ck char(9) default 'hushed тайна')")
    ],
    "ddl, piece of a name lost": [
        (5, f"""alter table {TARGET} add ("BONUShushed', "GRADE_CK" char default 'тайна')""")
    ],
    "ddl, start of a value lost": [(5, "alter table treasury.salaries add bonus hushed тайна', grade_ck char")],
    "ddl, bracket lost": [(5, f"alter table {TARGET} add (bonus number(9 default 7654321987)")],
    "ddl, apostrophes": [(5, f"alter table {TARGET} add (bonus char(40) default 'a patient's name is Hushed's son')")],
    "ddl, quotes in step": [(5, f"""alter table {TARGET} add (bonus char(40) default 'a' hushed "hushed" 'b')""")],
    "ddl, a name in a value": [(5, f"alter table {TARGET} add (bonus char default 'a', hushed char default 'b')")],
    "ddl, no size": [(5, f"alter table {TARGET} add (bonus number default year(7654321987))")],
    "ddl, comment's start lost": [(5, f"alter table {TARGET} add (hushed тайна */ bonus number)")],
    "a column in a value": [(3, f"""update {TARGET} set "SURNAME" = 'a', "hushed" = 'b' where "BADGE_NO" = 1""")],
    "a word in a time": [(3, f"""update {TARGET} set "W" = TO_TIMESTAMP_TZ('2031-07-09 18:05:42 UTC hushed')""")],
    "an exponent in text": [(3, f"""update {TARGET} set "SURNAME" = '12E+987'""")],
    "lob": [
        (9, f"""{LOB_HEAD}{TARGET} where "BADGE_NO" = 7654321987 for update;\n"""),
        (10, "\n buf_c := 'hushed''тайна'; \n  dbms_lob.write(loc_c, 12, 1, buf_c);\n"),
        (10, "\n buf_c := HEXTORAW('68757368'); \n  dbms_lob.write(loc_c, 4, 13, buf_c);\n"),
        (11, "\n  dbms_lob.trim(loc_c, 16);\n"),
    ],
    "broken lob": [
        (9, f"""{LOB_HEAD}{TARGET} where "SURNAME" = 'a' "hushed" write(7654321987) 'b' for update;\n"""),
        (10, "\n buf_c := 'it's \"hushed\" trim(7654321987)'; \n  dbms_lob.write(loc_c, 12, 1, buf_c);\n"),
    ],
    "xml": [
        (68, f"""update {TARGET} a set a."PAYLOAD" = XMLType(:1)  where a."BADGE_NO" = '7654321987';"""),
        (70, '<hushed id="hushed">7654321987</hushed>'),
        (71, ""),
    ],
    "binary xml": [
        (68, f"""XML DOC BEGIN:  select "PAYLOAD" from {TARGET} where "BADGE_NO" = '7654321987'"""),
        (70, 'XML_REDO := \'<k id="hushed">it\'s "hushed"</k>\'\n amount: 28'),
        (70, "XML_REDO := HEXTORAW('68757368)\n amount: 4"),
        (71, ""),
    ],
    "32k": [
        (
            91,
            "DECLARE\n TempLob CLOB;\nBEGIN\n DBMS_LOB.CreateTemporary(TempLob, FALSE);\n"
            f""" Stmt := 'update {TARGET} a set a."SURNAME" = :SURNAME where a."BADGE_NO" = ''7654321987'';';""",
        ),
        (92, "\n buf_c := 'it's \"hushed\" 7654321987'; \n DBMS_LOB.WriteAppend(TempLob, LENGTH(buf_c), buf_c); \n"),
        (93, ""),
    ],
    "control": [
        (6, "set transaction name 'hushed';"),
        (0, 'hushed "hushed"'),
        (0, "a:hushed 1:7654321987"),
        (255, "Unsupported"),
    ],
}


@pytest.mark.parametrize("hides_names", [False, True])
@pytest.mark.parametrize("kind", SECRET_ROWS)
def test_nothing_private_survives(kind, hides_names):
    around = {
        "SEG_OWNER": "TREASURY",
        "SRC_CON_NAME": "VAULTPDB",
        "USERNAME": "HUSHED",
        "TIMESTAMP": "2031-07-09 18:05:42",
        "INFO": "USER DDL hushed SALARIES",
        "RS_ID": "hushed",
        "STATUS": "hushed",
        "CLIENT_ID": "hushed",
        "SDC_HEADER": '{"values":{"oracle.cdc.user":"hushed","oracle.cdc.table":"SALARIES"}}',
    }
    rows = [row(code, sql, table="SALARIES", **around) for code, sql in SECRET_ROWS[kind]]
    outcome = repro(*rows, commit(), options=["--xid", XID_A] + ["--mask-names"] * hides_names, tables=SALARIES)
    assert survivors(*SECRETS) == []
    assert survivors(*NAMES) == [] if hides_names else "SALARIES" in survivors(*NAMES)
    assert [shape(each["SQL_REDO"]) for each in case_rows()[:-1]] == [shape(each["SQL_REDO"]) for each in rows]

    fails = "fails in the same way" in outcome.errors
    original = redoflow("replay", "--dictionary", "tables.sql", stdin=json_lines(*rows, commit()), exit=int(fails))
    masked = replay_case(outcome, exit=int(fails))
    assert [(each["op"], len(each.get("after", []))) for each in masked.records] == [
        (each["op"], len(each.get("after", []))) for each in original.records
    ]


def test_no_value_survives_in_a_damaged_statement():
    """Each loses a stretch, as when a CSF piece is missing, or has its quotes undoubled."""
    pick = random.Random(1)
    values = [
        "'hushed ''hushed'' \"hushed\" hushed, (hushed)'",
        "7654321987",
        "UNISTR('hushed\\00F8')",
        "HEXTORAW('68757368')",
    ]
    values += ["TO_DATE('2031-07-09 18:05:42', 'YYYY-MM-DD HH24:MI:SS')"]
    rows = []
    for _ in range(3000):
        images = [{name: Sql(pick.choice(values)) for name in ["K", "V", "OTHER"]} for _ in range(2)]
        made = update(*images) if pick.random() < 0.5 else insert(images[0])
        sql = made["SQL_REDO"]
        begin, end = sorted(pick.sample(range(len(sql)), 2))
        rows.append(made | {"SQL_REDO": sql.replace("''", "'") if pick.random() < 0.2 else sql[:begin] + sql[end:]})
    repro(insert({"K": "bad"}), *rows, commit(), options=["--xid", XID_A])
    masked = [each["SQL_REDO"] for each in case_rows()[1:-1]]
    assert list(map(shape, masked)) == [shape(each["SQL_REDO"]) for each in rows]
    assert [sql for sql in masked if re.search("hushed|7654321987|68757368|18:05:42", sql)] == []


@pytest.mark.parametrize("tables", [TABLES, None])
def test_no_word_of_a_value_survives_in_damaged_ddl(tables):
    pick, rows = random.Random(2), []
    words = ["hushed", "hushed's", "O'Hushed", '"hushed"', "husheds'", "(hushed)", "--", "/*", "*/", ",", "7654321987"]
    for _ in range(2000):
        first, second = (" ".join(pick.choices(words, k=4)) for _ in range(2))
        sql = f"alter table s.t add (a char(9) default '{first}' /* {second} */, b char(9) default q'[{second}]')"
        begin, end = sorted(pick.sample(range(len(sql)), 2))
        rows.append(ddl(sql if pick.random() < 0.5 else sql[:begin] + sql[end:]))
    repro(insert({"K": Sql("bad")}), *rows, commit(), options=["--xid", XID_A], tables=tables)
    assert len(case_rows()) > 1800
    assert survivors("hushed", "7654321987") == []


@pytest.mark.parametrize("password", ['"?!?!"', "private", "12e345", "'a-b'"])
def test_nothing_of_a_password_survives(password):
    sql = "alter table s.t modify (v encrypt identified by {})"
    repro(ddl(sql.format(password)), commit(), options=["--xid", XID_A])
    assert case_rows()[0]["SQL_REDO"].startswith(sql.format(re.sub("[^\"']", "x", password)))


def test_keywords_in_a_damaged_value_are_masked_too():
    repro(
        ddl("alter table s.t add (a char(40) default 'it's private or public, he's')"),
        commit(),
        options=["--xid", XID_A],
    )
    assert survivors("private", "public") == []


def test_ddl_keeps_the_names_that_are_known_and_gives_a_new_one_the_same_stand_in_everywhere():
    rows = [ddl("alter table s.t add (hushed number, check (v > 0))"), insert({"K": 1, "HUSHED": "bad"}), commit()]
    outcome = repro(*rows)
    added = re.fullmatch(r"alter table s\.t add \((\w+) number, check \(v > \d\)\);?", case_rows()[0]["SQL_REDO"])[1]
    assert f"column {added.upper()}," in replay_case(outcome, exit=1).errors
    assert survivors("hushed") == []


def test_an_sdc_record_leaves_its_header_behind():
    attributes = {"oracle.cdc.user": "hushed", "oracle.cdc.xid": "10.27.4660", "note": "hushed"}
    sql = {"type": "STRING", "value": """insert into "S"."T"("K") values ('hushed"""}
    record = {"header": {"sourceId": "hushed", "values": attributes}, "value": {"type": "MAP", "value": {"sql": sql}}}
    outcome = redoflow("repro", "--assume-committed", stdin=b"\xa1" + json.dumps(record).encode() + b"\n")
    assert survivors("hushed") == []
    assert "closing quote" in replay_case(outcome, exit=1).errors


VALID = [
    ("number", "'-4821.75'"),
    ("number", "'1.2345678E+100'"),
    ("binary_float", "'3.40282347E+038'"),
    ("date", "TO_DATE('2031-12-29 18:45:42', 'YYYY-MM-DD HH24:MI:SS')"),
    ("date", "TO_DATE('29-dez-31', 'dd-mon-rr')"),
    ("date", "TO_DATE('20311229184542', 'YYYYMMDDHH24MISS')"),
    ("timestamp", "TO_TIMESTAMP('25/03/2031 06.45.42.123456 PM')"),
    ("timestamp", "TIMESTAMP ' 2031-12-29 18:45:42.250000'"),
    ("timestamp with time zone", "TO_TIMESTAMP_TZ('2031-12-29 18:45:42.25 +05:30')"),
    ("timestamp with time zone", "TO_TIMESTAMP_TZ('2031-07-29 18:45:42. US/Pacific PDT')"),
    ("interval year to month", "TO_YMINTERVAL('+1404-07')"),
    ("interval day to second", "INTERVAL '-012 16:30:15.50' DAY(3) TO SECOND(2)"),
    ("nvarchar2(9)", r"UNISTR('a\D834') || UNISTR('\DD1E\\\00F8')"),
    ("number", "HEXTORAW('3d35501a66')"),
    ("date", "HEXTORAW('7883070913062b')"),
    ("timestamp with time zone", "HEXTORAW('788307090d242b0ee6b280195a')"),
    ("interval day to second", "HEXTORAW('7ffffff4361e2d62329b00')"),
    ("interval year to month", "HEXTORAW('8000000443')"),
    ("raw(9)", "HEXTORAW('000102032021')"),
]
BAD = [
    ("number", "'12,345.678'"),
    ("binary_float", "'1.2345E+099'"),
    ("date", "TO_DATE('2031-02-30 18:45:42', 'YYYY-MM-DD HH24:MI:SS')"),
    ("date", "TO_DATE('Christmas 2031', 'YYYY-MM-DD')"),
    ("date", "TO_DATE('2463056', 'J')"),
    ("timestamp", "TO_TIMESTAMP('05/03/2031 18:45:42')"),
    ("timestamp with time zone", "TO_TIMESTAMP_TZ('2031-12-29 18:45:42 Middle/Earth')"),
    ("interval year to month", "TO_YMINTERVAL('+1404-17')"),
    ("nvarchar2(9)", r"UNISTR('abcd\D834')"),
    ("nvarchar2(9)", r"UNISTR('abcd\00G8')"),
    ("raw(9)", "HEXTORAW('0a1b2')"),
    ("raw(9)", "HEXTORAW('0a1bzz')"),
    ("varchar2(9)", "HEXTORAW('61ff62fe')"),
    ("number", "HEXTORAW('c1ff00ff')"),
    ("date", "HEXTORAW('78830d2013062b')"),
]


@pytest.mark.parametrize(("kind", "spelled"), VALID + BAD)
def test_a_valid_value_stays_valid_and_a_bad_one_bad(kind, spelled):
    rows, is_bad = [insert({"K": 1, "V": Sql(spelled)})] * 2, (kind, spelled) in BAD
    outcome = repro(*rows, commit(), options=["--xid", XID_A], tables=f"create table s.t (k number, v {kind});")
    masked = replay_case(outcome, exit=int(is_bad))
    assert not is_bad or cause(masked.errors) == cause(outcome.errors)
    statements = {each["SQL_REDO"] for each in case_rows()[:-1]}
    assert len(statements) == 1
    assert spelled not in statements.pop()


def test_a_large_transaction_shrinks_to_the_rows_that_fail():
    good = [insert({"K": number, "V": "x" * 90}) for number in range(9000)]
    lob = [
        insert({"K": 1, "V": Sql("EMPTY_CLOB()")}, ROW_ID=PLACEHOLDER),
        row(9, LOB_HEAD.replace("PAYLOAD", "V") + """"S"."T" where "K" = '1' for update;""", ROW_ID=PLACEHOLDER),
        row(10, " buf_b := HEXTORAW('00'); dbms_lob.write(loc_b, 1, 1, buf_b);", ROW_ID=PLACEHOLDER),
    ]
    outcome = repro(start(), *good, *lob, *good, commit(), options=["--memory-limit", "64K"])
    assert "wrote 7 of the transaction's 18005 rows" in outcome.errors
    assert "the locator that is open" in replay_case(outcome, exit=1).errors


def test_a_stray_undo_row_keeps_the_rows_that_it_might_have_undone():
    others = [insert({"K": number}, ROW_ID=ROW_2) for number in range(40)]
    same_row = insert({"K": 1}, ROW_ID=ROW_1)
    outcome = repro(start(), same_row, *others, update({}, {"V": "a"}, ROW_ID=ROW_1, ROLLBACK=1), commit())
    assert "an undo row matches no change" in replay_case(outcome, exit=1).errors
    assert [each["SCN"] for each in case_rows()] == [101, 102, *range(123, 145)]


def test_a_named_transaction_fails_at_its_place_in_the_input():
    outcome = repro(start(XID_B), commit(XID_B), insert({"K": "bad"}), commit(), options=["--xid", XID_A])
    assert "the input fails at standard input:3: SCN 103" in outcome.errors


def test_a_failure_that_only_the_case_has_is_not_confirmed():
    options = ["--xid", XID_A, "--exclude-columns", "S.T=K", "--mask-names"]
    outcome = repro(insert({"K": "bad", "V": "a"}), commit(), options=options, exit=1)
    assert "the case does not replay as the transaction does" in outcome.errors
    assert "the input fails" not in outcome.errors


@pytest.mark.parametrize(
    ("user", "options", "warns"), [("S", [], True), ("S", ["--mask-names"], False), ("U", [], False)]
)
def test_a_user_who_is_also_the_schema_is_pointed_out(user, options, warns):
    outcome = repro(start(USERNAME=user), insert({"K": "bad"}), commit(), options=options)
    assert ("is also a schema" in outcome.errors) == warns


def test_the_command_carries_the_options_that_matter():
    options = ["--timestamp-format", "DD/MM/YYYY HH24:MI", "--db-time-zone=-03:00", "--assume-committed"]
    rows = [insert({"K": Sql("TO_TIMESTAMP('2031-07-09')")}) | {"XID": None}]
    outcome = repro(*rows, options=[*options, "-o", "it's here"], tables=None)
    assert "follow the mask" in replay_case(outcome, exit=1).errors
    assert [path.name for path in Path("it's here").iterdir()] == ["redo.jsonl"]


@pytest.mark.parametrize("failing", [delete({}, ROW_ID=ROW_1, ROLLBACK=1), row(34, "", None), row(255, "Unsupported")])
def test_failures_that_are_not_the_parsers(failing):
    outcome = repro(start(), insert({"K": 1}, ROW_ID=ROW_2), failing, commit())
    assert cause(replay_case(outcome, exit=1).errors) == cause(outcome.errors)


def test_an_open_transaction_can_be_named():
    outcome = repro(start(), insert({"K": 1234567}), options=["--xid", "10.27.4660", "--no-mask"])
    assert replay_case(outcome, exit=0).afters == [{"K": 1234567}]
    assert (CASE / "redo.jsonl").stat().st_mode & 0o777 == 0o600


def test_it_says_when_the_case_no_longer_fails():
    # Masked names no longer match a pattern, so an excluded column comes back and fails first.
    rows = [insert({"K": "bad", "V": Sql("UNISTR('\\D834')")}), commit()]
    outcome = repro(*rows, options=["--exclude-columns", "S.T=K", "--mask-names"], exit=1)
    assert "the case does not fail in the same way" in outcome.errors
    assert "confirmed" not in outcome.errors


def test_where_there_is_nothing_to_cut():
    assert "replays without a failure" in repro(insert({"K": 1}), commit(), exit=1).errors
    assert "no row of it" in repro(insert({"K": 1}), commit(), options=["--xid", XID_B], exit=1).errors
    assert "No case was made" in redoflow("repro", stdin=json_lines(commit()) + '{"SQL_REDO":', exit=1).errors
    assert not CASE.exists()


def test_a_case_is_never_overwritten():
    repro(update({"K": "bad"}, {"V": 1}), commit())
    before = case_rows()
    assert "exists" in repro(update({"K": "bad"}, {"V": 1}), commit(), exit=2).errors
    assert "overwrite" in redoflow("repro", CASE / "redo.jsonl", exit=2).errors
    assert case_rows() == before


def committed(case):
    """A conformance case's statements as one transaction."""
    files = case.get("files", {})
    rows = [each for spec in files.values() if isinstance(spec, dict) for each in spec.get("rows", [])]
    return [{**each, "XID": XID_A} for each in rows if "SQL_REDO" in each and "XIDSQN" not in each] + [commit()]


@pytest.mark.parametrize("name", ["dialect", "ddl", "transactions"])
def test_masking_keeps_what_the_conformance_cases_do(name):
    for number, case in enumerate(read_json((ROOT / "fixtures" / "cases" / f"{name}.json").read_bytes())):
        write("redo.jsonl", "".join(json.dumps(each) + "\n" for each in committed(case)))
        given = dict(zip(case["args"], case["args"][1:], strict=False)).get("--dictionary")
        spec = case["files"][given] if given else None
        options = ["--dictionary", write("tables", spec)] if isinstance(spec, str) else []
        command = [PROGRAM, "repro", "redo.jsonl", "--xid", XID_A, "--mask-names", "-o", f"case-{number}", *options]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0 or not Path(f"case-{number}").exists(), (case["name"], done.stderr)
    assert len(list(Path().glob("case-*"))) > 0.8 * number


def test_every_word_of_the_ddl_grammar_is_kept():
    def words(*paths):
        return {word for path in paths for word in re.findall(r'(?<=[" ])[A-Z][A-Z_0-9]+(?=[" ])', path.read_text())}

    rules = re.sub("//.*", "", (ROOT / "grammar" / "ddl_rules.hpp").read_text())
    assert (
        words(Path(write("rules", rules))) - words(ROOT / "tools" / "investigate" / "repro" / "sql_words.hpp") == set()
    )


def test_the_manuals_commands():
    Path("fixtures").symlink_to(ROOT / "fixtures")
    page = (ROOT / "docs" / "repro-and-undo.md").read_text()
    examples = [each for block in re.findall("```console\n(.*?)```", page, re.S) for each in block.split("$ ")[1:]]
    assert len(examples) == 2
    for example in examples:
        command, _, shown = example.partition("\n")
        arguments = [PROGRAM, *shlex.split(command)[1:]]
        done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120)
        assert (done.returncode, done.stdout) == (0, shown)
