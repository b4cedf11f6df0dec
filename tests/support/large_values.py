"""The rows that write a LOB, and histories of such rows with the changes that each must give."""

from support import PLACEHOLDER, ROW_1, ROW_2, row


def new_row(number=1, value="EMPTY_CLOB()", row_id=PLACEHOLDER):
    return row(1, f"""insert into "S"."T"("N","C") values ('{number}',{value});""", ROW_ID=row_id)


def update(assignment, number=1, row_id=ROW_1, **columns):
    return row(3, f"""update "S"."T" set {assignment} where "N" = '{number}';""", ROW_ID=row_id, **columns)


def locate(number=1, row_id=ROW_1, table="T"):
    select = f"""select "C" into loc_c from "S"."{table}" where "N" = '{number}' for update;"""
    return row(9, f"DECLARE \n loc_c CLOB; \nBEGIN\n {select}\n", table=table, ROW_ID=row_id)


def put(text, offset=1, row_id=ROW_1, **columns):
    sql = f"\n buf_c := '{text}'; \n  dbms_lob.write(loc_c, {len(text)}, {offset}, buf_c);\n"
    return row(10, sql, ROW_ID=row_id, **columns)


def trim(length):
    return row(11, f"\n  dbms_lob.trim(loc_c, {length});\n", ROW_ID=ROW_1)


def unnamed(*rows):
    return [{**each, "ROW_ID": PLACEHOLDER} for each in rows]


UNDO_UPDATE = row(3, """update "S"."T" set "C" = NULL;""", ROW_ID=ROW_1, ROLLBACK=1)
UNDO_INSERT = row(2, f"""delete from "S"."T" where ROWID = '{ROW_1}';""", ROW_ID=ROW_1, ROLLBACK=1)
NAMING_ROW = row(0, None, ROW_ID=ROW_1)
EMPTIED = '"C" = EMPTY_CLOB()'

HISTORIES = {
    "writes before their insert": ([put("ab"), put("c", 3), new_row()], [("insert", "abc")]),
    "a locator before its insert": ([locate(), put("ab"), new_row()], [("insert", "ab")]),
    "an insert that writes NULL": ([new_row(value="NULL"), locate(), put("ab")], [("insert", "ab")]),
    "an update that empties the LOB": ([update(EMPTIED), locate(), put("ab")], [("update", "ab")]),
    "a literal as the base": ([update("\"C\" = 'abc'"), locate(), put("X", 2)], [("update", "aXc")]),
    "pieces that name no table": ([new_row(), locate(), put("ab", table=None)], [("insert", "ab")]),
    "a second update is no fill": (
        [new_row(), update("\"C\" = 'a'"), update("\"C\" = 'b'")],
        [("insert", "a"), ("update", "b")],
    ),
    "an undone insert takes its writes": ([new_row(row_id=ROW_1), locate(), put("ab"), UNDO_INSERT], []),
    "an undone insert that was never named": ([new_row(), UNDO_INSERT], []),
    "an undone fill leaves the insert": ([new_row(), update("\"C\" = 'a'"), UNDO_UPDATE], [("insert", "")]),
    "then the insert is undone too": ([new_row(), update("\"C\" = 'a'"), UNDO_UPDATE, UNDO_INSERT], []),
    "an undone LOB update takes the update that began it": ([update(EMPTIED), locate(), put("a"), UNDO_UPDATE], []),
    "but not an earlier update": ([update("\"C\" = 'a'"), locate(), put("X"), UNDO_UPDATE], [("update", "a")]),
    "nor the insert's own writes": (
        [new_row(), locate(), put("ab"), locate(), put("X"), trim(1), UNDO_UPDATE],
        [("insert", "ab")],
    ),
    "nor an earlier LOB update": (
        [update(EMPTIED), locate(), put("ab"), locate(), put("X"), trim(1), UNDO_UPDATE],
        [("update", "ab")],
    ),
    "an undone insert takes the writes before it": (
        [put("gone", row_id=PLACEHOLDER), new_row(), NAMING_ROW, UNDO_INSERT, new_row(2)],
        [("insert", "")],
    ),
    "and the locator before it": (
        [locate(row_id=PLACEHOLDER), put("a", row_id=PLACEHOLDER), new_row(), UNDO_INSERT],
        [],
    ),
    "but not another row's": (
        [*unnamed(new_row(2), locate(2), put("a")), new_row(), NAMING_ROW, UNDO_INSERT],
        [("insert", "a")],
    ),
    "a write after an operation's end is the next insert's": (
        [*unnamed(new_row(), locate(), put("one")), NAMING_ROW, *unnamed(put("two"), new_row(2))],
        [("insert", "one"), ("insert", "two")],
    ),
    "or, with no insert, its locator's": (
        [*unnamed(new_row(), locate(), put("one")), NAMING_ROW, *unnamed(put("!", 4))],
        [("insert", "one!")],
    ),
    "an unnamed undo takes the insert's fill too": ([new_row(), update("\"C\" = 'a'"), *unnamed(UNDO_INSERT)], []),
    "an undo stops at another row's locator": (
        [*unnamed(update(EMPTIED, 2), locate(2), put("a"), locate(), put("X"), trim(1)), NAMING_ROW, UNDO_UPDATE],
        [("update", "a")],
    ),
    "an undone plain update leaves another row's LOB update": (
        [*unnamed(update(EMPTIED, 2), locate(2), put("a")), update('"Q" = 5'), UNDO_UPDATE],
        [("update", "a")],
    ),
    "an undo takes every locator of its run": (
        [*unnamed(locate(), put("a"), locate(), trim(1)), NAMING_ROW, UNDO_UPDATE],
        [],
    ),
    "writes with no locator follow their insert": (
        [*unnamed(new_row(), put("one"), new_row(2), put("t"), put("wo", 2))],
        [("insert", "one"), ("insert", "two")],
    ),
    "or their update": ([*unnamed(update(EMPTIED), put("one"))], [("update", "one")]),
    "or each insert follows its writes": (
        [*unnamed(put("one"), new_row(), put("two"), new_row(2))],
        [("insert", "one"), ("insert", "two")],
    ),
    "an INTERNAL row gives writes with no locator to the insert before them": (
        [*unnamed(new_row(), put("one")), NAMING_ROW, new_row(2)],
        [("insert", "one"), ("insert", "")],
    ),
    "an undone insert leaves the writes of the insert before it": (
        [*unnamed(new_row(2), put("kept"), new_row(), put("gone")), UNDO_INSERT],
        [("insert", "kept")],
    ),
    "one locator serves two calls, of which one is undone": (
        [new_row(), locate(), put("ab"), NAMING_ROW, put("c", 3), NAMING_ROW, UNDO_UPDATE],
        [("insert", "ab")],
    ),
    "twins are told apart by their INTERNAL rows": (
        [
            *unnamed(locate(), put("a"), trim(1)),
            NAMING_ROW,
            *unnamed(locate(), put("b"), trim(1)),
            row(0, None, ROW_ID=ROW_2),
        ],
        [("update", "a"), ("update", "b")],
    ),
    "a row of Oracle's own between two pieces": (
        [new_row(), locate(), put("ab"), {**update('"Q" = 5'), "SEG_OWNER": "SYS"}, put("c", 3, table=None)],
        [("insert", "abc")],
    ),
    "an undo takes LOB rows that have no ROW_ID": (
        [update(EMPTIED), locate(row_id=None), put("a", row_id=None), UNDO_UPDATE],
        [],
    ),
    "an undo finds an update that no row named": (
        [new_row(), update("\"C\" = 'a'"), update(EMPTIED, row_id=PLACEHOLDER), UNDO_UPDATE],
        [("insert", "a")],
    ),
}
