"""Runs a format on a table S.T that is made for the values at hand."""

from support import commit, json_lines, redoflow, row, write


def run_on_table(columns, statements, *options, exit=0):
    """`columns` is the inside of a CREATE TABLE, or None for no dictionary. The statements make one transaction."""
    codes = {"insert": 1, "delete": 2, "update": 3, "select": 25}
    rows = [row(codes.get(sql.split()[0], 5), sql, TIMESTAMP="2031-07-09 18:05:42") for sql in statements]
    tables = ["--dictionary", write("t.sql", f"create table S.T ({columns});")] if columns else []
    dump = json_lines(*rows, commit(TIMESTAMP="2031-07-09 18:05:43"))
    return redoflow("replay", *tables, *options, stdin=dump, exit=exit)


def insert_of(**values):
    names = ",".join(f'"{name}"' for name in values)
    return f"""insert into "S"."T"({names}) values ({",".join(values.values())});"""


def run_on_values(cases, *options, exit=0):
    """One insert with a column C0, C1, ... for each case, which starts with a type and a value."""
    columns = ", ".join(f"C{i} {case[0]}" for i, case in enumerate(cases))
    statement = insert_of(**{f"C{i}": case[1] for i, case in enumerate(cases)})
    return run_on_table(columns, [statement], *options, exit=exit)


def date(text):
    return f"TO_DATE('{text}', 'SYYYY-MM-DD HH24:MI:SS')"


def stamp(text):
    return f"TO_TIMESTAMP('{text}')"


def zoned(text):
    return f"TO_TIMESTAMP_TZ('{text}')"
