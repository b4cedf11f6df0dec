import pytest
from installed import follow_install_page


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation that has been moved, so that it cannot know its own path."""
    folder = tmp_path_factory.mktemp("installation")
    for heading in ("Into a folder", "The jar"):
        follow_install_page(heading, folder, folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def jar(prefix):
    return prefix / "share/java/redoflow.jar"
