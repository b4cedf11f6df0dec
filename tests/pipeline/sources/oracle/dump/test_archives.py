"""An archive of one dump is read like the dump; any other is refused, and no file in it is passed over."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from support import ORDERS, redoflow, write

CHANGES = (ORDERS / "changes.jsonl").read_bytes()
DUMP = (ORDERS / "redo.csv").read_bytes()
COLUMNS = (ORDERS / "columns.csv").read_bytes()


class Pipe(io.BytesIO):
    """Makes zipfile put each size after its data."""

    def seek(self, *_):
        raise OSError


def zipped(files, method=zipfile.ZIP_DEFLATED, target=io.BytesIO):
    data = target()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, mode="w"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def encrypted(data):
    marked = bytearray(data)
    marked[6] |= 1
    marked[data.rindex(b"PK\x01\x02") + 8] |= 1
    return bytes(marked)


PACKED_AS = {
    "zip": lambda data: zipped({"a.csv": data}),
    "stored zip": lambda data: zipped({"a.csv": data}, zipfile.ZIP_STORED),
    "streamed zip": lambda data: zipped({"a.csv": data}, target=Pipe),
    "zip from macOS": lambda data: zipped(
        {"März/": b"", "März/.DS_Store": b"\0", "März/ä.csv": data, "__MACOSX/März/._ä.csv": b"\0\5"}
    ),
    "utf-16 in gzip in zip": lambda data: zipped({"a.csv.gz": gzip.compress(data.decode().encode("utf-16"))}),
    "padded zip": lambda data: zipped({"a.csv": data}) + bytes(5000),
    "xz": lzma.compress,
    "two bzip2 streams": lambda data: bz2.compress(data[:99], 1) + bz2.compress(data[99:]),
    "tar": lambda data: tarred({"a.csv": data}),
    "tar.gz": lambda data: tarred({"._a.csv": b"\0\5", "a.csv": data}, "w:gz"),
    "tar.xz": lambda data: tarred({"a.csv": data}, "w:xz"),
}


@pytest.mark.parametrize("form", PACKED_AS)
def test_an_archive_of_one_file_is_read(form):
    dump, dictionary = PACKED_AS[form](DUMP), ("--dictionary", write("columns", PACKED_AS[form](COLUMNS)))
    assert redoflow("replay", write("dump", dump), *dictionary).output == CHANGES
    assert redoflow("replay", *dictionary, stdin=dump).output == CHANGES
    assert [redoflow("replay", "dump", *dictionary, "--state", "state").output for _ in range(2)] == [CHANGES, b""]


REFUSED = {
    "two dumps": (zipped({"a.csv": DUMP, "b.csv": DUMP}), "a.csv and b.csv"),
    "two in a tar": (tarred({"a.csv": DUMP, "b.csv": DUMP}), "a.csv and b.csv"),
    "joined zips": (zipped({"a.csv": DUMP}) * 2, "several archives"),
    "a zip and a cut zip": (zipped({"a.csv": DUMP}) + zipped({"b.csv": DUMP})[:300], "several archives"),
    "a zip and text": (zipped({"a.csv": DUMP}) + DUMP, "other bytes"),
    "joined tars": (tarred({"a.csv": DUMP}) + tarred({"b.csv": DUMP}), "a.csv and b.csv"),
    "joined tar.gz": (tarred({"a.csv": DUMP}, "w:gz") + tarred({"b.csv": DUMP}, "w:gz"), "a.csv and b.csv"),
    "a tar and text": (tarred({"a.csv": DUMP}) + DUMP, "damaged"),
    "bzip2 and xz": (bz2.compress(DUMP) + lzma.compress(DUMP), "several archives"),
    "nothing": (zipped({}), "no file"),
    "a folder": (zipped({"a/": b""}), "no file"),
    "a workbook": (zipped({"[Content_Types].xml": b"<x/>", "xl/workbook.xml": b"<x/>"}), "workbook"),
    "encrypted": (encrypted(zipped({"a.csv": DUMP})), "encrypted"),
    "cut": (zipped({"a.csv": DUMP})[:300], "cut short"),
    "cut xz": (lzma.compress(DUMP)[:-20], "cut short"),
    "cut between files": (zipped({"a.csv": DUMP, "b.csv": DUMP})[: zipped({"a.csv": DUMP}).index(b"PK\1\2")], "cut"),
    "a changed byte": (zipped({"a.csv": DUMP}, zipfile.ZIP_STORED).replace(b"Ingrid", b"Sigrid"), "damaged"),
}


@pytest.mark.parametrize("case", REFUSED)
@pytest.mark.parametrize("name", ["dump", "-"])
def test_any_other_archive_is_refused(case, name):
    data, said = REFUSED[case]
    write("dump", data)
    errors = redoflow("replay", name, stdin=data, exit=1).errors
    assert (said in errors, "Cure" in errors) == (True, True), errors


def test_a_zip64_with_a_comment_is_read(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 0)
    data = zipped({"a.csv": DUMP})[:-2] + b"\4\0note"
    assert b"PK\6\7" in data
    for name in (write("dump", data), "-"):
        assert redoflow("replay", name, "--dictionary", write("columns", COLUMNS), stdin=data).output == CHANGES


@pytest.mark.parametrize("case", ["two dumps", "joined zips", "joined tars"])
def test_several_files_are_refused_before_any_output(case):
    assert redoflow("replay", write("dump", REFUSED[case][0]), exit=1).output == b""
