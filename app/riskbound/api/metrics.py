"""Prometheus metrics, summed over the server processes. Their failure never fails a request."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, values
from prometheus_client.multiprocess import MultiProcessCollector

from riskbound.errors import BusyError

_LOG = logging.getLogger("riskbound.metrics")
_DIRECTORY_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_DURATION_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
# Several times the size of all series.
_FILE_BYTES = 2**18
_STORAGE_HINT = "Give the service a writable TMPDIR with free space."


class _Series:
    """Counters only: unlike a gauge, they stay correct when a process is killed."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.requests = Counter(
            "riskbound_requests", "Requests answered.", ["route", "status"], registry=self.registry
        )
        self.seconds = Histogram(
            "riskbound_request_duration_seconds",
            "Time from a request's headers to its reply.",
            ["route"],
            buckets=_DURATION_BUCKETS,
            registry=self.registry,
        )
        self.queue_seconds = Counter(
            "riskbound_queue_seconds",
            "Time that requests waited in a queue.",
            ["pool"],
            registry=self.registry,
        )


class Metrics:
    """With several server processes, each writes its own files and recreates them if deleted."""

    def __init__(self) -> None:
        self._directory = os.environ.get(_DIRECTORY_VARIABLE)
        # These are the names under which the library opens them.
        names = [f"{kind}_{os.getpid()}.db" for kind in ("counter", "histogram")]
        self._files = [Path(self._directory, name) for name in names] if self._directory else []
        self._series: _Series | None = None
        self._is_failing = False

    def record_request(self, route: str, status: int, seconds: float) -> None:
        def update(series: _Series) -> None:
            series.requests.labels(route, status).inc()
            series.seconds.labels(route).observe(seconds)

        self._update_series(update)

    def create_wait_recorder(self, pool: str) -> Callable[[float], None]:
        def record_wait(seconds: float) -> None:
            self._update_series(lambda series: series.queue_seconds.labels(pool).inc(seconds))

        record_wait(0)
        return record_wait

    def create_renderer(self) -> Callable[[], bytes]:
        """Return a function that renders the metrics as text, and may run in another thread."""
        self._update_series(lambda _: None)
        series = self._series

        def render() -> bytes:
            if series and not self._directory:
                return generate_latest(series.registry)
            registry = CollectorRegistry()
            try:
                MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
                return generate_latest(registry)
            except Exception:
                raise BusyError(
                    "no_space", f"The metrics cannot be read. {_STORAGE_HINT}"
                ) from None

        return render

    def _update_series(self, update: Callable[[_Series], object]) -> None:
        try:
            if self._series is None or not all(map(Path.exists, self._files)):
                self._series = self._create_series()
            update(self._series)
            self._is_failing = False
        except Exception:
            if not self._is_failing:
                _LOG.exception(f"Metrics cannot be recorded. {_STORAGE_HINT}")
            self._series, self._is_failing = None, True

    def _create_series(self) -> _Series:
        if self._files:
            values.ValueClass.close_all_files()
        for file in self._files:
            if not file.exists():
                _allocate_file(file)
        return _Series()


def _allocate_file(file: Path) -> None:
    """The library maps a sparse file, and on a full disk a write to that kills the process."""
    file.parent.mkdir(mode=0o700, exist_ok=True)
    if os.name == "posix" and file.parent.stat().st_uid not in (0, os.getuid()):
        raise PermissionError("The metrics directory belongs to another user.")
    temporary_file = file.with_suffix(".new")
    try:
        temporary_file.write_bytes(bytes(_FILE_BYTES))
        temporary_file.replace(file)
    finally:
        temporary_file.unlink(missing_ok=True)


@contextmanager
def create_shared_directory() -> Iterator[None]:
    """Processes started in this context write their metrics to one new temporary directory."""
    with ExitStack() as stack:
        try:
            directory = TemporaryDirectory(prefix="riskbound-metrics-", ignore_cleanup_errors=True)
        except OSError:
            _LOG.warning(f"Each server process reports only its own metrics. {_STORAGE_HINT}")
        else:
            os.environ[_DIRECTORY_VARIABLE] = stack.enter_context(directory)
            stack.callback(os.environ.pop, _DIRECTORY_VARIABLE)
        yield


def remove_shared_directory() -> None:
    if directory := os.environ.get(_DIRECTORY_VARIABLE):
        shutil.rmtree(directory, ignore_errors=True)
