"""Measures the peak memory of one request near a limit: python -m benchmarks.memory [-k text ...]

Each row starts its own `riskbound serve` on loopback, with the default settings. Linux only. The
exit status is 1 if a request fails, or takes more than the 3 GiB that is promised.
"""

import argparse
import gzip
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

import msgspec
import numpy as np
import polars as pl

import riskbound
from benchmarks.load import Call, Cases, as_json, connect, csv, parquet, table
from benchmarks.servers import RISKBOUND, running
from benchmarks.tables import print_table

PROMISED_MIB = 3 * 1024
M = 1_000_000


def upload(*contents: bytes, route: str = "select", key: str = "scores", **options: object) -> Call:
    head = b'--cut\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n'
    parts = [head % (b"options", b""), msgspec.json.encode(options), b"\r\n"]
    for index, content in enumerate(contents):
        parts += [head % (key.encode(), b'; filename="m%d"' % index), content, b"\r\n"]
    body = b"".join([*parts, b"--cut--\r\n"])
    return Call(f"/v1/{route}/file", body, "multipart/form-data; boundary=cut")


def packed(data: bytes) -> bytes:
    return gzip.compress(data, 1)


def cycle(rows: int, period: int, every: int = 1) -> pl.Expr:
    return pl.int_range(rows) // every % period


def text(number: pl.Expr, form: str = "q{}") -> pl.Expr:
    return pl.format(form, number)


def fraction(rows: int) -> pl.Expr:
    """Values that compress well, and are not all zeros and ones."""
    return cycle(rows, 997) / 1000


def long(examples: int, models: int, seeds: int = 1, id_form: str = "") -> pl.DataFrame:
    rows = examples * models * seeds
    ids = cycle(rows, examples)
    return pl.select(
        id=text(ids, id_form) if id_form else ids,
        model=text(cycle(rows, models, examples), "m{}"),
        **({"seed": cycle(rows, seeds, examples * models)} if seeds > 1 else {}),
        score=fraction(rows),
    )


def wide(rows: int, candidates: int, **more: pl.Expr) -> pl.DataFrame:
    columns = {f"m{k}": cycle(rows, 997 + k) / (1000 + k) for k in range(candidates)}
    return pl.select(**more, **columns)


def repeated(items: bytes, times: int) -> msgspec.Raw:
    return msgspec.Raw(b"[" + (items + b",") * (times - 1) + items + b"]")


def lists(items: bytes, times: int, candidates: int, name: str = "m") -> dict[str, msgspec.Raw]:
    return dict.fromkeys((f"{name}{k}" for k in range(candidates)), repeated(items, times))


def listed(column: pl.Expr) -> msgspec.Raw:
    return msgspec.Raw(b"[" + pl.select(column.cast(str).str.join(",")).item().encode() + b"]")


def json_lines(frame: pl.DataFrame) -> bytes:
    frame.write_ndjson(file := io.BytesIO())
    return file.getvalue()


def arrow(frame: pl.DataFrame) -> bytes:
    frame.write_ipc(file := io.BytesIO(), compression="zstd")
    return file.getvalue()


def npy(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def xlsx(rows: int, columns: int, cell: bytes = b"<c><v>1</v></c>") -> bytes:
    pl.DataFrame({"a": [1]}).write_excel(small := io.BytesIO())
    names = b"".join(b'<c t="inlineStr"><is><t>m%d</t></is></c>' % k for k in range(columns))
    cells = b"<row>%s</row>" % names + b"<row>%s</row>" % (cell * columns) * rows
    sheet = b"<worksheet><sheetData>%s</sheetData></worksheet>" % cells
    with (
        zipfile.ZipFile(small) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            new.writestr(name, sheet if name.endswith("sheet1.xml") else old.read(name))
    return file.getvalue()


def numbered(form: bytes, count: int, joint: bytes = b"\n") -> bytes:
    return joint.join(form.replace(b"#", b"%d" % number) for number in range(count))


def inspect_log(samples: int, epochs: int = 1) -> bytes:
    run = b'{"task":"t","model":"m","dataset":{"sample_ids":[0]},"config":{"epochs":%d}}' % epochs
    sample = b'{"id":#,"epoch":1,"input":"#","scores":{"match":{"value":"C"}}}'
    return b'{"status":"success","eval":%s,"samples":[%s]}' % (run, numbered(sample, samples, b","))


def predictions(rows: int, models: int, words: bool = False) -> pl.DataFrame:
    if not words:
        return wide(rows, models, label=cycle(rows, 2))
    columns = {f"m{k}": text(cycle(rows, 5 + k % 3), "class {}") for k in range(models)}
    return pl.select(label=text(cycle(rows, 7), "class {}"), **columns)


def spread(candidates: int, name: str) -> dict[str, list[int]]:
    """Zeros and ones on which nearly every pair is decided."""
    ones = (20 * k for k in range(candidates))
    return {f"{name}{k}": [1] * k + [0] * (20 * candidates - k) for k in ones}


def race(pool: int, candidates: int) -> Call:
    race_id = riskbound.race(scores={f"m{k}": [] for k in range(candidates)}, pool=pool).race_id
    return upload(parquet(wide(pool, candidates)), route="race", pool=pool, race_id=race_id)


LM_EVAL = b'{"doc_id":#,"filter":"none","doc_hash":"#","doc":{},"metrics":["acc"],"acc":1}'
GRID = [k / 1000 for k in range(1, 1000)]
FORMATS: Cases = {
    "Long Parquet, 49 million rows": lambda: upload(parquet(long(490_000, 100))),
    "The same with `seed`": lambda: upload(parquet(long(245_000, 100, 2))),
    "Long Parquet, 49 million rows, text ids": lambda: upload(
        parquet(long(490_000, 100, 1, "q{}"))
    ),
    "Long Parquet, 24 million ids × 2": lambda: upload(parquet(long(24 * M, 2))),
    "Long Arrow, 28 million rows": lambda: upload(arrow(long(280_000, 100))),
    "Long CSV, 14 million rows": lambda: upload(csv(long(140_000, 100))),
    "Long gzipped CSV, 49 million rows": lambda: upload(
        packed(csv(long(490_000, 100).with_columns(pl.col("score").round(1))))
    ),
    "Wide Parquet, 500,000 × 100": lambda: upload(parquet(wide(500_000, 100))),
    "Wide Parquet, 50 million × 1": lambda: upload(parquet(wide(50 * M, 1))),
    "Wide Parquet, 25 million × 2, text ids": lambda: upload(
        parquet(wide(25 * M, 2, id=text(pl.int_range(25 * M))))
    ),
    "Wide Parquet, 12 million × 4, repeated ids": lambda: upload(
        parquet(wide(12 * M, 4, id=cycle(12 * M, 6 * M)))
    ),
    "Wide Parquet of noise, 2,500 × 20,000": lambda: upload(parquet(table(2500, 20_000, 3))),
    "Wide CSV, 500,000 × 100": lambda: upload(csv(table(500_000, 100, 2))),
    "Wide CSV of words, 500,000 × 100": lambda: upload(
        packed(csv(wide(0, 100)) + (b"true," * 99 + b"false\n") * 500_000)
    ),
    "CSV with old line ends, 12 million × 4": lambda: upload(b"a,b,c,d\r" + b"0,1,1,0\r" * 12 * M),
    "CSV of 8 × 19,000 words": lambda: upload(
        b",".join(b"m%d" % k for k in range(19_000)) + (b"\n" + b"word," * 18_999 + b"1") * 8,
        no_id_column=True,
    ),
    "Gzipped CSV with 1 GB of prose": lambda: upload(
        packed(b"prompt,a,b\n" + (b"word " * 200 + b",0,1\n") * M), no_id_column=True
    ),
    "Transposed CSV, 2,500 × 19,000": lambda: upload(
        csv(table(2500, 19_000, 2).with_row_index("model")), transposed=True, name_columns=["model"]
    ),
    "2,000 files of 10,000 rows": lambda: upload(
        *[b"id,score\n" + numbered(b"q#,1", 10_000)] * 2000
    ),
    "2,000 Parquet files of 25,000 rows": lambda: upload(
        *[parquet(pl.select(id=pl.int_range(25_000), score=fraction(25_000)))] * 2000
    ),
    ".npy, 500,000 × 100": lambda: upload(npy(np.full((500_000, 100), 0.5, np.float32))),
    "xlsx, 200,000 × 100": lambda: upload(xlsx(200_000, 100)),
    "xlsx, 499,000 × 100": lambda: upload(xlsx(499_000, 100)),
    "JSON Lines, 5 million with a null": lambda: upload(
        json_lines(long(50_000, 100)).replace(b'"score":0.5}', b'"score":null}', 1), missing="worst"
    ),
    "Gzipped JSON Lines, 24 million": lambda: upload(packed(json_lines(long(240_000, 100)))),
    "JSON Lines with a nested field, 3 million": lambda: upload(
        numbered(b'{"id":"q#","a":0.5,"b":0.25,"tags":[{}]}', 3 * M)
    ),
    "JSON records, 5 million": lambda: upload(long(50_000, 100).write_json().encode()),
    "Split JSON, 5 million × 4": lambda: upload(
        msgspec.json.encode({"columns": list("abcd"), "data": repeated(b"[0.5,0.1,1,0]", 5 * M)})
    ),
    "A leaderboard of 10 million rows": lambda: upload(
        b"model,accuracy\n" + numbered(b"m#,0.5", 10 * M), key="mean_scores", n=100
    ),
    "Inspect log, 40 million epochs": lambda: upload(inspect_log(1, 40 * M)),
    "Inspect log, 1.5 million samples": lambda: upload(inspect_log(1_500_000)),
    "lm-evaluation-harness, 2 million documents": lambda: upload(numbered(LM_EVAL, 2 * M)),
    "trec_eval, 3 million queries": lambda: upload(numbered(b"map \t#\t0.5", 3 * M)),
}
BODIES: Cases = {
    "JSON, 500,000 × 100": lambda: as_json(scores=lists(b"0.25,0.5", 250_000, 100)),
    "JSON, 50 million × 1": lambda: as_json(scores=lists(b"0.25,null", 25 * M, 1), missing="worst"),
    "JSON, 2,500 × 20,000, all alike": lambda: as_json(scores=lists(b"0.25,0.5", 1250, 20_000)),
    "JSON, 22 million ids": lambda: as_json(
        scores=lists(b"0,1", 11 * M, 1), example_ids=listed(pl.int_range(22 * M))
    ),
    "JSON, 25 million × 2, ids and tasks": lambda: as_json(
        scores=lists(b"0,1", 12_500_000, 2),
        example_ids=repeated(b"1,2", 12_500_000),
        tasks=repeated(b"1,2", 12_500_000),
    ),
    "Histograms of 25 million values": lambda: as_json(
        score_histograms={
            k: {"values": repeated(b"0.2,0.5", 12_500), "counts": repeated(b"1", 25_000)}
            for k in range(1000)
        }
    ),
}
QUESTIONS: Cases = {
    "Predictions in JSON, 25 million × 2, F1": lambda: as_json(
        predictions=lists(b"0.2,0.7", 12_500_000, 2),
        labels=repeated(b"0,1", 12_500_000),
        metric="f1",
    ),
    "Predictions in JSON as words, 12 million × 3": lambda: as_json(
        predictions=lists(b'"ab","cd"', 6 * M, 3),
        labels=repeated(b'"ab","cd"', 6 * M),
        metric="balanced_accuracy",
    ),
    "Predictions in Parquet, 490,000 × 100, Brier": lambda: upload(
        parquet(predictions(490_000, 100)), key="predictions", metric="brier"
    ),
    "Predictions in Parquet, 24 million × 2, F1": lambda: upload(
        parquet(predictions(24 * M, 2)), key="predictions", metric="f1"
    ),
    "Predictions in Parquet as words, 490,000 × 100": lambda: upload(
        parquet(predictions(490_000, 100, words=True)), key="predictions", metric="accuracy"
    ),
    "999 thresholds on 400,000 × 1": lambda: upload(
        parquet(predictions(400_000, 1)), key="predictions", metric="recall", thresholds=GRID
    ),
    "20 requirements on 490,000 × 100": lambda: upload(
        parquet(predictions(490_000, 100)),
        route="certify",
        key="predictions",
        metric="brier",
        requirements=[{"metric": "brier", "max_risk": 0.5 + k / 100} for k in range(20)],
    ),
    "A requirement on a second measure, 24 million rows": lambda: upload(
        parquet(long(240_000, 100).with_columns(tone=1 - pl.col("score"))),
        route="certify",
        value_column="score",
        min_score=0.4,
        requirements=[{"metric": "tone", "min_score": 0.4}],
    ),
    "Each of 100 tasks, 490,000 × 100": lambda: upload(
        parquet(wide(490_000, 100, task=cycle(490_000, 100), id=pl.int_range(490_000))),
        route="certify",
        task_column="task",
        each_task=True,
        min_score=0.4,
        baseline="m0",
    ),
    "The average of 990 tasks, 490,000 × 100": lambda: upload(
        parquet(wide(490_000, 100, task=(2 * pl.int_range(490_000)).sqrt().cast(int))),
        task_column="task",
        average="tasks",
    ),
    "200,000 parts with long names": lambda: as_json(
        "certify",
        scores=lists(b"0,1", 500, 200),
        tasks=[f"{k:€>1000}" for k in range(1000)],
        each_task=True,
        min_score=0.1,
    ),
    "200,000 task means with long names": lambda: as_json(
        scores=lists(b"0,1", 500, 200), tasks=[f"{k:😀>1000}" for k in range(1000)]
    ),
    "All pairs of 1,000 names of 990 letters": lambda: as_json(
        "compare", scores=spread(1000, "m" * 990)
    ),
    "All pairs of 1,000 names of 190 emoji": lambda: as_json(
        "compare", scores=spread(1000, "😀" * 190)
    ),
    "Tolerance, 2,500 × 2,000": lambda: upload(parquet(table(2500, 2000, 3)), tolerance=0.05),
    "A pilot of 500,000 × 100": lambda: upload(
        parquet(wide(500_000, 100)), route="plan", target_excess_risk=0.0001
    ),
    "A race with a pool of 1.9 million × 25": lambda: as_json(
        "race", scores=lists(b"", 1, 25), pool=1_900_000
    ),
    "A race with a pool of 1.9 million × 20,000": lambda: as_json(
        "race", scores=lists(b"", 1, 20_000), pool=1_900_000
    ),
    "A race whose `next` has 250 MB": lambda: as_json(
        "race", scores=lists(b"", 1, 15_000), pool=[f"{k:x>1000}" for k in range(16)]
    ),
    "20,000 candidates in 90 families each": lambda: as_json(
        "bounds",
        n=1000,
        dictionary={
            "candidates": [
                {"name": f"m{k}", "families": list(map(str, range(90)))} for k in range(20_000)
            ]
        },
    ),
    "999 thresholds in 10,000 families": lambda: as_json(
        predictions={"m": [0.1, 0.9]},
        labels=[0, 1],
        metric="accuracy",
        thresholds=GRID,
        dictionary={
            "candidates": [{"name": "m", "families": [f"{k:x>900}" for k in range(10_000)]}]
        },
    ),
    "A race with 1.9 million × 25 values": lambda: race(1_900_000, 25),
    "A task for each of 10 million examples": lambda: upload(
        parquet(wide(10 * M, 2, task=pl.int_range(10 * M))), task_column="task"
    ),
    "20 million different labels, MAE": lambda: upload(
        parquet(wide(20 * M, 2, label=pl.int_range(20 * M) / (20 * M))),
        key="predictions",
        metric="mae",
        range={"low": 0, "high": 1},
    ),
    "Gzipped CSV of percentages, 500,000 × 100": lambda: upload(
        packed(csv(wide(0, 100)) + (b"12.5%," * 99 + b"5%\n") * 500_000)
    ),
    "Long Parquet, 8 million text ids × 2": lambda: upload(parquet(long(8 * M, 2, 1, "q{}"))),
}
CASES = FORMATS | BODIES | QUESTIONS


def measure(call: Call, command: Sequence[str] = RISKBOUND) -> tuple[str, float, float]:
    """Return the outcome, and the CPU seconds and peak MiB of all the service's processes."""
    with running(command) as server, closing(connect(server.port)) as connection:
        start = server.cpu_seconds()
        connection.request("POST", call.path, call.body, {"Content-Type": call.content_type})
        response = connection.getresponse()
        reply, seconds = response.read(), server.cpu_seconds() - start
        code = "" if response.status == 200 else f" `{msgspec.json.decode(reply)['code']}`"
        return f"{response.status}{code}", seconds, server.peak_mib()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", nargs="+", default=[""], help="only rows that contain one of these")
    filters, failed = parser.parse_args().k, []

    def measure_rows(names: Iterable[str]) -> Iterator[list[str]]:
        for name in names:
            outcome, seconds, peak = measure(call := CASES[name]())
            if peak > PROMISED_MIB or outcome.startswith("5"):
                failed.append(name)
            size = len(call.body or b"") / 1e6
            yield [name, f"{size:.1f}", outcome, f"{seconds:.1f}", f"{peak:,.0f}"]

    header = ["Request", "MB", "Reply", "CPU seconds", "Peak MiB"]
    names = [name for name in CASES if any(substring in name for substring in filters)]
    print_table("One request", header, measure_rows(names))
    raise SystemExit(f"Failed: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
