import pytest
from lakes import TABLE_FORMATS


@pytest.fixture(params=TABLE_FORMATS, ids=lambda each: each.__name__)
def lake(request):
    """An empty one, on disk."""
    return request.param()
