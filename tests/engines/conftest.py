import itertools

import duckdb
import polars as pl
import pytest

from riskbound.engines import native
from tests.engines.comparison import Engine


def pytest_collection_modifyitems(items):
    """Run Spark's tests first: they take the longest, and all run on one worker."""
    items.sort(key=lambda item: "spark" not in item.fixturenames)


@pytest.fixture
def save_parquet(tmp_path):
    """Write a frame to Parquet under plain column names, which every engine can read."""
    paths = (tmp_path / f"{number}.parquet" for number in itertools.count())

    def save(table):
        plain = {f"plain{index}": column for index, column in enumerate(table.get_columns())}
        pl.DataFrame(plain).write_parquet(path := next(paths))
        return str(path)

    return save


@pytest.fixture(scope="session")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


@pytest.fixture
def duckdb_engine(database, save_parquet):
    with database.cursor() as connection:

        def load(table):
            names = (name.replace('"', '""') for name in table.columns)
            columns = ", ".join(f'plain{index} AS "{name}"' for index, name in enumerate(names))
            return connection.read_parquet(save_parquet(table)).project(columns)

        yield Engine(load)


@pytest.fixture(params=["polars", "duckdb"])
def engine(request, duckdb_engine):
    return duckdb_engine if request.param == "duckdb" else Engine(pl.DataFrame.lazy)


@pytest.fixture
def before_each_pass(monkeypatch):
    """Register a callback that runs before each DuckDB query."""
    fetch_rows = native.DuckDB.fetch_rows

    def install(callback):
        def fetch_after_callback(self, relation):
            callback()
            return fetch_rows(self, relation)

        monkeypatch.setattr(native.DuckDB, "fetch_rows", fetch_after_callback)

    return install
