"""No message, file or process list shows a password, however the command was mistyped."""

import os
import subprocess
from pathlib import Path

import pytest
from support import ORDERS, PROGRAM, redoflow, sweep, wait_until, write

DUMP = ORDERS / "redo.csv"
PASSWORDS = [
    "Hunter2pw",
    "Hunter@2pw",
    "Hunter/2pw",
    "Hunter 2pw",
    "Hunter,2pw.a.b",
    "Hunter://2pw;&'\\",
    "Hunterø\n2pw",
]
FORMS = [
    "postgresql://loader:{}@127.0.0.1:1/t",
    "postgresql://127.0.0.1:1/t?user=loader&password={}",
    "postgres:/loader:{}@127.0.0.1",
    "kafka://loader:{}@127.0.0.1:1/t",
    "loader:{}@127.0.0.1",
    "scott/{}@127.0.0.1:1/ORCL",
    "jdbc:oracle:thin:scott/{}@//127.0.0.1:1/ORCL",
    "host=127.0.0.1 port=1 password = '{}'",
    "DSN=x;UID=scott;PWD={{{}}}",
    "sasl.password={}",
]
LOGINS = [form.format(password) for form in FORMS for password in PASSWORDS]
VALUE_OPTIONS = "--dictionary --stats --rejects --state --spill-dir --config --threads --format --operations --encoding"
PLACES = [
    ["{}"],
    ["replay", "{}"],
    ["replay", DUMP, "--outptu={}"],
    ["replay", DUMP, "--outptu", "{}"],
    ["replay", DUMP, "-x{}"],
    ["replay", DUMP, "--include-sql={}"],
    ["replay", DUMP, "-o", "{}"],
    ["replay", DUMP, "-o", "a", "-o", "{}"],
    ["replay", DUMP, "--table", "{}", "--state", "state"],
    *(["replay", DUMP, option, "{}"] for option in VALUE_OPTIONS.split()),
    ["undo", DUMP, "--xid", "{}"],
    ["undo", DUMP, "--xid", "1.2.3", "-o", "{}"],
    ["repro", DUMP, "--xid", "1.2.3", "-o", "{}"],
    ["inspect", "{}"],
    ["generate", "-o", "{}"],
    ["generate", "--workload", "{}"],
    ["bench", "--dump", "{}"],
    ["bench", "--level", "{}"],
    ["sql", "{}"],
]


def assert_unseen(*arguments, **options):
    done = subprocess.run([PROGRAM, *map(str, arguments)], input=b"", capture_output=True, timeout=120, **options)
    said = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode in (1, 2), arguments
    assert "error" in said, arguments
    assert "hunter" not in said.lower(), arguments
    assert "2pw" not in said.lower(), arguments


@pytest.mark.parametrize("place", PLACES, ids=lambda place: " ".join(each for each in place if each != DUMP))
def test_a_login_in_the_wrong_place(place):
    for login in sweep(LOGINS):
        assert_unseen(*(str(each).replace("{}", login) for each in place))
    assert os.listdir() == []


@pytest.mark.parametrize("option", ["--key", "--columns", "--exclude-table"])
def test_a_login_in_an_option_that_takes_any_text(option):
    for login in sweep(LOGINS):
        assert_unseen("replay", DUMP, option, login + "(", "--from-scn", 2, "--to-scn", 1)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--password", "Hunter2pw"],
        ["--pasword=Hunter2pw"],
        ["-pHunter2pw"],
        ["-W", "Hunter2pw"],
        ["--password-file", "Hunter2pw", "--oracle", "127.0.0.1:1/X"],
        ["--user", "scott", "Hunter2pw"],
        ["--user", "scott/Hunter2pw", "--oracle", "127.0.0.1:1/X"],
        ["password", "=", "Hunter2pw"],
        ["-o", "postgresql://loader:Hunter", "2pw@127.0.0.1:1/t"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("command", ["replay", "capture", "check", "status", "generate"])
def test_a_password_with_no_login_around_it(command, arguments):
    assert_unseen(command, *arguments)


@pytest.mark.parametrize("has_folder", [False, True])
@pytest.mark.parametrize(
    "stray",
    [
        "Hunter2pw",
        "Hunter.2pw",
        "/Hunter2pw",
        "/Hunter/2pw",
        "scott/Hunter2pw",
        "loader:Hunter2pw",
        "scott/Hunter2pw@127.0.0.1",
        "scott/Hunter2pw@127.0.0.1:1/x",
        "scott/Hunter2pw@x.db",
    ],
)
def test_a_password_that_is_taken_for_a_file_to_read(stray, has_folder):
    if has_folder:
        os.mkdir("scott")
    kafka = ["replay", DUMP, "-o", "kafka://127.0.0.1:1/p"]
    for start in [
        *([command, DUMP] for command in ["replay", "parse", "inspect"]),
        *([command, DUMP, "--xid", "1.2.3"] for command in ["explain", "undo"]),
        ["repro", "--xid", "1.2.3", "-o", "case", DUMP],
        ["replay", DUMP, "-o", "postgresql://loader@127.0.0.1:1/t"],
        ["replay", DUMP, "--dictionary"],
        ["replay", DUMP, "--config"],
        [*kafka, "--kafka-property", "sasl.password"],
        [*kafka, "--kafka-properties"],
        ["bench", "--dump"],
        ["bench", "--compare"],
    ]:
        assert_unseen(*start, stray)


@pytest.mark.parametrize("login", ["scott/Hunter2pw", "loader:Hunter2pw", "scott/Hunter2pw@127.0.0.1:1/x"])
def test_a_login_without_a_host_as_an_option_s_value(login):
    for option in ["-o", "--stats", "--rejects"]:
        assert_unseen("replay", DUMP, option, login)
    os.mkdir("scott")
    for option in ["--threads", "--format", "--operations", "--encoding", "--memory-limit", "--columns"]:
        assert_unseen("replay", DUMP, option, login)
    for option, usual in [("--db-time-zone", "Europe/Nowhere"), ("--date-format", "DD/MM")]:
        assert_unseen("replay", DUMP, option, login)
        assert usual in redoflow("replay", DUMP, option, usual, exit=2).errors


def test_a_missing_file_is_named_or_counted():
    for name in ["nope.csv", "dumps/nope.JSONL.gz", "./nope", os.path.abspath("nope")]:
        assert f"cannot open {name}: No such file" in redoflow("replay", DUMP, name, exit=2).errors
    assert "cannot open input 2: No such file" in redoflow("replay", DUMP, "nope", exit=2).errors


def test_a_table_may_be_named_like_a_password():
    config = write("flow.toml", 'key = "S.PASSWD=USER_ID"')
    for key in [["--key", "S.PASSWD=USER_ID"], ["--key=s.passwd=user_id"], ["--config", config]]:
        errors = redoflow("replay", DUMP, "-o", "sqlite:r.db", *key).errors
        assert "--KEY S.PASSWD=USER_ID WAS NOT USED" in errors.upper()
    assert "S.SECRET=PWD matches no" in redoflow("replay", DUMP, "--exclude-columns", "S.SECRET=PWD").errors
    assert "2pw" not in redoflow("replay", DUMP, "--columns", "sasl.password=Hunter2pw").errors


def test_a_password_that_the_environment_has_too():
    assert_unseen("replay", "Hunter2pw", env={**os.environ, "PGPASSWORD": "Hunter2pw"})


@pytest.mark.parametrize(
    "text",
    [
        "output = postgresql://loader:Hunter2pw@127.0.0.1:1/t",
        'output = "postgresql://loader:Hunter2pw@127.0.0.1:1/t',
        'output = "postgresql://loader:Hunter\\2pw@127.0.0.1:1/t"',
        'outptu = "postgresql://loader:Hunter2pw@127.0.0.1:1/t"',
        'threads = "scott/Hunter 2pw@db"',
        'files = ["password=Hunter2pw"]',
        '"scott/Hunter2pw@db" = 1',
        "password = fHunter2pw",
        "password = 0x2pw",
    ],
)
def test_a_password_in_a_config_file(text):
    assert_unseen("replay", "--config", write("flow.toml", text))


def test_a_mistake_is_still_named():
    assert "no option --outptu." in redoflow("replay", "--outptu=" + LOGINS[0], exit=2).errors
    assert "no command repaly." in redoflow("repaly", exit=2).errors
    assert "--stats: this looks like a login" in redoflow("replay", "--stats", LOGINS[0], exit=2).errors


def test_a_file_may_be_named_like_a_login():
    os.mkdir("dumps")
    write("dumps/redo@2031.csv", DUMP.read_bytes())
    redoflow("replay", "dumps/redo@2031.csv", "-o", "dumps/out@2031.jsonl", "--stats", "./pwd=1")
    assert (Path("dumps/out@2031.jsonl").exists(), Path("pwd=1").exists()) == (True, True)


@pytest.mark.parametrize(
    "arguments",
    [
        *(["-o", login] for login in LOGINS[:14]),
        ["--output=" + LOGINS[0]],
        ["-o" + LOGINS[0]],
        ["--kafka-property", "sasl.password=Hunter2pw"],
        ["--kafka-property", "sasl.password", "Hunter2pw"],
        ["--kafka-property=ssl.key.password=Hunter2pw"],
    ],
)
def test_the_process_list(arguments):
    """The run waits for its config file, so it goes no further than reading its arguments."""
    os.mkfifo("flow.toml")
    with subprocess.Popen([PROGRAM, "replay", "--config", "flow.toml", *arguments]) as run:
        try:
            listed = Path(f"/proc/{run.pid}/cmdline")
            wait_until(lambda: b"*" in listed.read_bytes() and b"2pw" not in listed.read_bytes())
            assert b"Hunter" not in listed.read_bytes()
            assert b"\0replay\0--config\0flow.toml\0" in listed.read_bytes()
        finally:
            run.kill()
