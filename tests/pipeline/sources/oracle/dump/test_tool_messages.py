"""What SQL*Plus and SQLcl print is no row, in any language; and no row is skipped because it looks like that."""

import gzip
import json

import pytest
from support import XID_A, commit, csv_text, insert, json_lines, redoflow, row, write

ROWS = [{"SCN": 101, **insert(1)}, {"SCN": 102, **insert(2)}, {"SCN": 103, **insert(0), **commit()}]
BOTH = [{"N": "1"}, {"N": "2"}]
HEADER = csv_text([ROWS[0]])
CSV_LINES = [csv_text([each.values()]) for each in ROWS]
FORMS = {
    "csv": HEADER + "".join(CSV_LINES),
    "one column": csv_text([["SQL_REDO"], *([each["SQL_REDO"]] for each in ROWS)]),
    "json lines": json_lines(*ROWS),
    "json array": json.dumps(ROWS) + "\n",
    "statements": "".join(each["SQL_REDO"] + "\n" for each in ROWS),
    "statements without semicolons": "".join(each["SQL_REDO"][:-1] + "\n" for each in ROWS[:2]),
}
DICTIONARIES = [
    "TABLE_NAME,COLUMN_NAME,DATA_TYPE\nT,N,NUMBER\n",
    '{"TABLE_NAME":"T","COLUMN_NAME":"N","DATA_TYPE":"NUMBER"}\n',
    "create table t (n number)\n",
]
MESSAGES = [
    "PL/SQL procedure successfully completed.",
    "PL/SQL-Prozedur erfolgreich abgeschlossen.",
    "1.204 Zeilen ausgewählt.",
    "1,204 filas seleccionadas.",
    "Abgelaufen: 00:00:00,01",
    "Ecoulé : 00 :00 :00.01",
    "L'opération est terminée.",
    "Connecté.",
    "SYS@ORCL> spool off",
    "Keine Fehler.",
    "Pas d'erreur.",
    "Transaktion mit COMMIT abgeschlossen.",
    "Commit completado.",
    "Tabelle wurde erstellt.",
    "Procédure PL/SQL terminée avec succès.",
    "A PL/SQL eljárás sikeresen befejeződött.",
    "4 rader er valgt.",
    "4 satırları seçildi.",
    "Επιλέχθηκαν 4 γραμμές.",
    "已用时间:  00: 00: 00.01",
    "Modificata sessione.",
    "Выбрано строк: 4",
    "строки не выбраны",
    "aucune ligne sélectionnée",
    "Es wurden keine Zeilen ausgewählt",
    "未选定行",
    "4行が選択されました。",
    "Verbindung zu Oracle Database 19c Enterprise Edition Release 19.0.0.0.0 - Production\nVersion 19.3.0.0.0 beendet",
]
BANNER = "\nSQL*Plus: Release 19.0.0.0.0\n\nVerbunden mit:\nOracle Database 19c\n\nSession wurde geändert.\n\n"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("message", MESSAGES)
def test_a_translated_message_is_no_row(form, message):
    for text in (f"{FORMS[form]}\n{message}", f"{BANNER}{FORMS[form]}\n{message}\n\nSQL> exit\n"):
        outcome = redoflow("parse", write("dump", text))
        assert (outcome.afters, "dump:" in outcome.errors.replace("dump: the dump has no", "")) == (BOTH, False)


@pytest.mark.parametrize("tables", DICTIONARIES)
def test_a_dictionary_may_have_them_too(tables):
    text = f"{BANNER}{tables}\n" + "\n\n".join(MESSAGES)
    outcome = redoflow("parse", "--dictionary", write("tables", text.encode()), stdin=FORMS["csv"])
    assert (outcome.afters, outcome.errors) == ([{"N": 1}, {"N": 2}], "")


def test_a_message_may_be_in_another_character_set():
    assert redoflow("replay", stdin=(FORMS["csv"] + "\n3 Zeilen ausgewählt.\n").encode("cp1252")).afters == BOTH


@pytest.mark.parametrize(("message", "encoding"), [("已选择 3 行。", "gbk"), ("Выбрано строк: 3", "koi8-r")])
def test_a_row_count_may_be_in_a_character_set_that_hides_its_words(message, encoding):
    assert redoflow("replay", stdin=f"{FORMS['csv']}\n{message}\n".encode(encoding)).afters == BOTH


OTHER_PROSE = [
    "Warning: output truncated.",
    "Abbruch durch Benutzer.",
    "Verbindung wurde getrennt.",
    "No space left on device",
    "Closed Connection",
    "the rest of a note.",
    "Only 5,000 rows currently supported in a script results",
    "500 Zeilen verloren.",
    "No rows could be written.",
    "Tabelle wurde nicht erstellt.",
    "PL/SQL procedure terminated.",
    "Oracle Database is down, row lost",
    "Connected to nothing.",
    "Disconnected from the network.",
    "12  apples and pears",
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("line", OTHER_PROSE)
def test_other_prose_at_the_end_stops_the_run(form, line):
    place = f"dump:{len(FORMS[form].splitlines()) + 2}:"
    for rest in ("", "\n\n3 rows selected.\n"):
        outcome = redoflow("parse", write("dump", f"{FORMS[form]}\n{line}{rest}"), exit=1)
        assert (outcome.afters[0], place in outcome.errors or "statements" in form) == (BOTH[0], True)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("options", [("--on-error", "skip"), ("--state", "state")])
def test_no_option_passes_over_such_prose(form, options):
    outcome = redoflow("parse", write("dump", f"{FORMS[form]}\nAbbruch durch Benutzer.\n"), *options, exit=1)
    assert f"dump:{len(FORMS[form].splitlines()) + 2}: this line is neither" in outcome.errors


@pytest.mark.parametrize("tables", DICTIONARIES)
def test_such_prose_stops_a_dictionary_too(tables):
    name = write("tables", f"{tables}\nAbbruch durch Benutzer.\n")
    assert "Cure" in redoflow("parse", "--dictionary", name, stdin=FORMS["csv"], exit=1).errors


@pytest.mark.parametrize("form", ["csv", "json array"])
@pytest.mark.parametrize("line", ["Some words here.", "Oracle Database is down, row lost", "SQL> Closed Connection"])
def test_other_prose_above_a_repeated_header_stops_the_run(form, line):
    assert redoflow("parse", stdin=f"{FORMS[form]}{line}\n{FORMS[form]}", exit=1).afters == BOTH


@pytest.mark.parametrize("form", ["csv", "json lines", "json array", "statements"])
@pytest.mark.parametrize(
    "lines", ["1 row created.", "Table created.", "SQL> select json_object(*)\n  2  from v$logmnr_contents\n  3  /"]
)
def test_an_english_message_or_an_echoed_query_may_stand_anywhere(form, lines):
    assert redoflow("parse", stdin=f"{FORMS[form]}\n{lines}\n\n" * 2).afters == BOTH * 2


@pytest.mark.parametrize("way", ["file", "pipe"])
def test_an_echoed_query_is_judged_alike_wherever_a_block_ends(way):
    numbered = "".join(f"{number:3}  or scn > 0{' ' * 9000}\n" for number in range(2, 300))
    text = f"{FORMS['json lines']}SQL> select 1\n{numbered}{FORMS['json lines']}"
    assert redoflow("parse", "-" if way == "pipe" else write("dump", text), stdin=text).afters == BOTH * 2


@pytest.mark.parametrize(
    "text", ["Es wurden keine Zeilen ausgewählt\n", "未选定行\n", "\nNav atlasīta neviena rinda\n\n"]
)
def test_a_translated_empty_result_is_no_error(text):
    assert redoflow("replay", stdin=text).records == []


@pytest.mark.parametrize(
    "text", ["Dear all, here is the dump.\n", "\nVerbindung wurde getrennt.\n\n", "\nIO Error: Connection reset\n\n"]
)
def test_other_prose_alone_is_no_dump(text):
    assert "Cure" in redoflow("replay", stdin=text, exit=1).errors


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "error",
    [
        "FEHLER in Zeile 1:\nORA-01291: Fehlende Logdatei",
        "Rapport d'erreur : ORA-01291: fichier journal absent",
        "第 1 行出现错误:",
        "ОШИБКА:",
        "IO Error: Connection reset",
    ],
)
def test_a_translated_error_stops_the_run(form, error):
    outcome = redoflow("parse", "--on-error", "skip", stdin=f"{FORMS[form]}\n3 Zeilen.\n{error}\n", exit=1)
    assert (outcome.afters, "incomplete" in outcome.errors) == (BOTH, True)


@pytest.mark.parametrize("line", ["3 Zeilen ausgewählt.", "Some rows were removed here.", "12  apples and pears"])
@pytest.mark.parametrize("form", ["csv", "one column", "json lines", "statements"])
def test_prose_between_rows_stops_the_run(form, line):
    *before, second, third = FORMS[form].splitlines(keepends=True)
    outcome = redoflow("parse", write("dump", "".join([*before, line, "\n\n", second, third])), exit=1)
    assert (outcome.afters, f"dump:{len(before) + 1}:" in outcome.errors) == (BOTH[:1], True)


def test_prose_between_the_rows_of_a_dictionary_stops_the_run():
    tables = write("tables", DICTIONARIES[0] + "2 Zeilen.\nT,M,DATE\n")
    assert "tables:3: this line stands between rows" in redoflow("parse", "--dictionary", tables, exit=1).errors


@pytest.mark.parametrize("form", ["csv", "json array"])
def test_prose_may_stand_above_a_repeated_header(form):
    assert redoflow("parse", stdin=f"{FORMS[form]}\n3 Zeilen.\n{BANNER}{FORMS[form]}").afters == BOTH * 2


@pytest.mark.parametrize("line", ["104", f"104,{XID_A}", "104 2031-07-09 18:05", "insert into t", "not a row"])
@pytest.mark.parametrize("form", ["csv", "json lines"])
def test_the_wreck_of_a_row_is_no_footer(form, line):
    assert redoflow("replay", stdin=f"{FORMS[form]}{line}\n", exit=1).afters == BOTH


@pytest.mark.parametrize("way", ["file", "pipe", "gzip"])
def test_prose_is_judged_alike_wherever_a_block_ends(way):
    def parse(text, **options):
        data = gzip.compress(text.encode()) if way == "gzip" else text
        return redoflow("parse", "-" if way == "pipe" else write("dump", data), stdin=data, **options)

    start = HEADER + CSV_LINES[0] + "3 Zeilen.\n" + ("\n3 rows selected." + " " * 9000 + "\n") * 200
    assert parse(start).afters == BOTH[:1]
    assert parse(start + HEADER + CSV_LINES[1]).afters == BOTH
    assert ":3: this line stands between rows" in parse(start + CSV_LINES[1], exit=1).errors


def test_a_state_does_not_forget_prose_that_rows_follow_later():
    text = HEADER + CSV_LINES[0] + "3 Zeilen.\n\n"
    redoflow("parse", write("dump", text), "--state", "state")
    assert "dump:3:" in redoflow("parse", write("dump", text + CSV_LINES[1]), "--state", "state", exit=1).errors


def test_a_row_after_a_prompt_is_read():
    assert redoflow("replay", stdin=FORMS["json lines"].replace("\n{", "\nSQL> {")).afters == BOTH


def test_rows_above_the_header_are_no_titles():
    text = "S,T,M,DATE\nOWNER,TABLE_NAME,COLUMN_NAME,DATA_TYPE\nS,T,N,NUMBER\n"
    assert "tables:1: a row stands" in redoflow("parse", "--dictionary", write("tables", text), exit=1).errors


PIECES = [
    "(null)",
    "[NULL]",
    "NULL",
    "\\N",
    "  ",
    "3 rows selected.",
    "SQL> exit",
    "ORA-01555: x",
    "SQL_REDO",
    "\ufeff",
]


@pytest.mark.parametrize("piece", PIECES)
@pytest.mark.parametrize("heading", ["SQL_REDO", "sql"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_piece_is_kept_whatever_it_spells(piece, heading, order):
    rows = [[heading, "CSF"], ["""insert into "T"("N") values ('a""", 1], [piece, 1], ["b');", 0]]
    assert redoflow("parse", stdin=csv_text(each[::order] for each in rows)).afters == [{"N": f"a{piece}b"}]


@pytest.mark.parametrize("cut", [1, 2, 3])
def test_a_last_piece_that_spells_null_is_kept_wherever_the_block_ends(cut):
    header, rows = (
        ["CSF", "SQL_REDO"],
        [[0, "(null)"], [1, "create table t (n date default "], [1, "[NULL]"], [0, "(null)"]],
    )
    files = write("one", csv_text([header, *rows[:cut]])), write("two", csv_text([header, *rows[cut:]]))
    texts = [each["SQL_REDO"] for each in redoflow("parse", *files, "--format", "raw").records]
    assert texts == ["", "create table t (n date default [NULL](null)"]


def test_the_word_null_is_a_name_beside_an_empty_field():
    sql = row(2, 'delete from "T";')["SQL_REDO"]
    text = csv_text([["USERNAME", "INFO", "SQL_REDO"], ["NULL", "", sql], ["NULL", "NULL", sql]])
    assert [each.get("user") for each in redoflow("parse", stdin=text).records] == ["NULL", None]
