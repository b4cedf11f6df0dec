"""A real PostgreSQL of one's own, on loopback, in a temporary folder."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from decimal import Decimal
from pathlib import Path
from typing import Any

USER, PASSWORD = "tester", "Open-Sesame-42"


def find_programs() -> Path:
    """Debian keeps the server's programs off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    if initdb is None:
        raise RuntimeError("PostgreSQL's initdb is missing. Cure: install the package postgresql.")
    return Path(initdb).resolve().parent


class PostgresServer:
    """Runs for the length of a `with` block. Each setting is a line of postgresql.conf."""

    def __init__(self, *settings: str) -> None:
        self.settings = settings
        self.programs = find_programs()
        self.owner = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
        self.databases = 0

    def __enter__(self) -> "PostgresServer":
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self.data = self.folder / "data"
        try:
            self._create()
            self.start()
        except BaseException:
            shutil.rmtree(self.folder)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if (self.data / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", f"--log={self.folder / 'log'}")

    def stop(self, mode: str = "immediate") -> None:
        """An immediate stop is a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def url(self, database: str) -> str:
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        self.databases += 1
        name = f"database_{self.databases}"
        self.execute("postgres", f"CREATE DATABASE {name}")
        return name

    def execute(self, database: str, sql: str) -> str:
        command = [str(self.programs / "psql"), "-XqAt", "--set=ON_ERROR_STOP=1", self.url(database)]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        environment["PGCLIENTENCODING"] = "UTF8"
        done = subprocess.run(command, input=sql.encode(), capture_output=True, env=environment)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.decode())
        return done.stdout.decode()

    def rows(self, database: str, query: str) -> list[dict[str, Any]]:
        """Values come as JSON has them, with fractions as Decimal."""
        text = self.execute(database, f"SELECT coalesce(json_agg(found), '[]') FROM ({query}) found")
        return list(json.loads(text, parse_float=Decimal))

    def _create(self) -> None:
        password = self.folder / "password"
        password.write_text(PASSWORD)
        if self.owner:
            for path in (self.folder, password):
                shutil.chown(path, self.owner)
        access = [f"--username={USER}", f"--pwfile={password}", "--auth=scram-sha-256"]
        self._run("initdb", *access, "--encoding=UTF8", "--no-locale", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        lines = ["listen_addresses = '127.0.0.1'", f"port = {self.port}", "unix_socket_directories = ''"]
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{line}\n" for line in [*lines, "timezone = 'UTC'", *self.settings])

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self.programs / program), *arguments, f"--pgdata={self.data}"]
        done = subprocess.run(command, user=self.owner, cwd=self.folder, capture_output=True, text=True)
        if done.returncode != 0:
            log = self.folder / "log"
            raise RuntimeError(done.stderr + (log.read_text() if log.exists() else ""))
