import pytest
import stand_in as oracle_stand_in
from contract_history import DICTIONARY, History
from contract_sinks import SINKS
from contract_sources import SOURCES
from postgres_server import PostgresServer
from replicas import Postgresql
from support import write


def each_of(adapters):
    return [pytest.param(adapter, id=adapter.__name__, marks=adapter.marks) for adapter in adapters]


def end_run(sink):
    if sink.is_running():
        sink.kill()


@pytest.fixture(scope="session")
def server():
    """One PostgreSQL both plays Oracle and holds the replicas."""
    with PostgresServer(*oracle_stand_in.SETTINGS) as running:
        running.execute("postgres", "CREATE DATABASE replica; ALTER DATABASE replica SET search_path = public")
        yield running


@pytest.fixture(scope="session")
def stand_in(server):
    return oracle_stand_in.Server(server.port)


@pytest.fixture
def postgresql(server):
    return Postgresql(server, "replica")


@pytest.fixture
def history(request):
    """Seeded by the test's name."""
    write("tables.sql", DICTIONARY)
    return History(request.node.name)


@pytest.fixture(params=each_of(SINKS))
def sink(request):
    made = request.param(request.getfixturevalue)
    yield made
    end_run(made)


@pytest.fixture(params=each_of(SOURCES))
def source(request):
    made = request.param(request.getfixturevalue)
    yield made
    end_run(made.sink)
