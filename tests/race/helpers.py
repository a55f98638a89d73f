"""Helpers that run a race request by request, as an API client does."""

import numpy as np

import riskbound


def draw_bernoulli_table(risks, n, seed=0):
    rng = np.random.default_rng(seed)
    return {name: (rng.random(n) < risk).astype(float) for name, risk in risks.items()}


def iterate_replies(table, ids=None, data_kind="losses", send_request=riskbound.race, **options):
    """Yield each reply of a race on `table`, sending only the requested values."""
    n = len(next(iter(table.values())))
    row_by_id = {str(id_): row for row, id_ in enumerate(range(n) if ids is None else ids)}
    options["pool"] = n if ids is None else ids
    yield (reply := send_request(**{data_kind: {name: [] for name in table}}, **options))
    evaluated = {name: np.full(n, np.nan) for name in table}
    while not reply.done:
        for batch in reply.next:
            rows = [row_by_id[id_] for id_ in batch.example_ids]
            assert rows
            assert np.isnan(evaluated[batch.candidate][rows]).all()
            evaluated[batch.candidate][rows] = np.asarray(table[batch.candidate])[rows]
        yield (
            reply := send_request(
                **{data_kind: evaluated}, example_ids=ids, race_id=reply.race_id, **options
            )
        )


def get_final_reply(*arguments, **options):
    return list(iterate_replies(*arguments, **options))[-1]


class RecordingEvaluator:
    """An evaluation function for `run_race` that reads `table` and records its calls."""

    def __init__(self, table):
        self.table, self.cells, self.sizes = table, [], []

    def __call__(self, name, examples):
        self.cells.extend([(name, example) for example in examples])
        self.sizes.append(len(examples))
        return self.table[name][examples]
