"""Random histories with DDL and LOBs, the tables that they must leave, and a consumer that rebuilds those."""

import random
from collections import Counter

from support import PLACEHOLDER, commit, read_json, row, start

DICTIONARY = "".join(f"create table S.T{n} (ID number(9) primary key, DOC clob, C0 number);\n" for n in range(4))


class History:
    def __init__(self, seed, transactions):
        self.random = random.Random(seed)
        self.tables = {f"T{n}": {} for n in range(4)}
        self.columns = {name: ["C0"] for name in self.tables}
        self.rows = []
        self.serial = 0
        for number in range(1, transactions + 1):
            self.xid, doomed = f"{number:08X}00000001", f"{number:08X}00000002"
            self.rows.append(start(self.xid))
            if self.random.random() < 0.03:
                self.change_shape()
            else:
                self.rows += [start(doomed), row(2, 'delete from "S"."T0" where "ID" = \'1\';', doomed, "T0")]
                for _ in range(self.random.randint(1, 8)):
                    self.change_row()
                self.rows.append(row(36, "rollback;", doomed))
            self.rows.append(commit(self.xid))

    def fresh(self):
        self.serial += 1
        return self.serial

    def add(self, code, sql, table, row_id=None):
        self.rows.append(row(code, sql, self.xid, table, ROW_ID=row_id or f"AAAX4k{self.fresh():012}"))

    def change_row(self):
        name = self.random.choice(sorted(self.tables))
        table, target = self.tables[name], f'"S"."{name}"'
        kind = self.random.choice(["insert", "insert", "update", "rekey", "delete"]) if table else "insert"
        if kind == "insert":
            return self.insert(name, target)
        key = self.random.choice(list(table))
        where = f"""where "ID" = '{key}';"""
        if kind == "delete":
            del table[key]
            return self.add(2, f"delete from {target} {where}", name)
        column, value = "ID" if kind == "rekey" else self.random.choice(self.columns[name]), self.fresh()
        changed = {**table.pop(key), column: value}
        table[changed["ID"]] = changed
        self.add(3, f"""update {target} set "{column}" = '{value}' {where}""", name)

    def insert(self, name, target):
        values = {column: self.fresh() for column in ["ID", *self.columns[name]]}
        names, texts = ",".join(f'"{each}"' for each in values), ",".join(f"'{each}'" for each in values.values())
        pieces = [f"ø{self.fresh()}" for _ in range(self.random.choice([0, 0, 1, 3]))]
        row_id = f"AAAX4k{self.fresh():012}"
        sql = f'insert into {target}({names},"DOC") values ({texts},EMPTY_CLOB());'
        self.add(1, sql, name, PLACEHOLDER if pieces else row_id)
        if pieces:
            select = f"""select "DOC" into loc_c from {target} where "ID" = '{values["ID"]}' for update;"""
            self.add(9, f"DECLARE \n loc_c CLOB; \nBEGIN\n {select}\n", name, row_id)
        text = ""
        for piece in pieces:
            write = f"dbms_lob.write(loc_c, {len(piece)}, {len(text) + 1}, buf_c);"
            self.add(10, f"\n buf_c := '{piece}'; \n  {write}\n", name, row_id)
            text += piece
        self.tables[name][values["ID"]] = {**values, "DOC": text}

    def change_shape(self):
        name = self.random.choice(sorted(self.tables))
        kind = self.random.choice(["add", "add", "drop", "truncate", "rename"])
        if kind == "truncate":
            self.tables[name].clear()
            self.add(5, f"truncate table {name};", name)
        elif kind == "rename":
            # Few names, so that one table takes over another's.
            new = self.random.choice([f"T{n}" for n in range(6) if f"T{n}" not in self.tables])
            self.tables[new], self.columns[new] = self.tables.pop(name), self.columns.pop(name)
            self.add(5, f"alter table {name} rename to {new};", name)
        elif kind == "drop" and len(self.columns[name]) > 1:
            column = self.columns[name].pop(0)
            for values in self.tables[name].values():
                values.pop(column, None)
            self.add(5, f"alter table {name} drop column {column};", name)
        else:
            self.columns[name].append(f"C{self.fresh()}")
            self.add(5, f"alter table {name} add ({self.columns[name][-1]} number);", name)


def place_of(record):
    return record["commit_scn"], record.get("seq", 0)


def records_in_order(partitions, partition_count):
    """Checks that each partition is in order and tells its columns in time, and that nothing has come twice."""
    changes, ddl = [], Counter()
    for (topic, partition), messages in partitions.items():
        assert all(each.get("java_partition", partition) == partition for each in messages)
        places, columns = [], set()
        for text in (each["value"] for each in messages if each["value"]):
            record = read_json(text)
            assert topic.endswith(".S." + record["table"])
            if record["op"] == "schema":
                columns = {column["name"] for column in record["columns"]}
                continue
            places.append(place_of(record))
            if record["op"] == "ddl":
                ddl[text] += 1
            else:
                assert columns >= set(record.get("after", {}))
                changes.append(record)
        assert places == sorted(set(places))
    assert set(ddl.values()) == {partition_count}
    return sorted(changes + [read_json(text) for text in ddl], key=place_of)


def rebuild(records):
    tables = {f"T{n}": {} for n in range(4)}
    for record in records:
        if record.get("kind") == "rename":
            tables[record["table"]] = tables.pop(record["old_table"])
        table = tables[record["table"]]
        if record.get("kind") == "truncate":
            table.clear()
        elif " drop column " in record.get("sql", ""):
            for values in table.values():
                values.pop(record["sql"].rstrip(";").split()[-1], None)
        old = table.pop(record["before"]["ID"]) if "before" in record else {}
        if "after" in record:
            assert record["after"]["ID"] not in table
            table[record["after"]["ID"]] = {**old, **record["after"]}
    return tables
