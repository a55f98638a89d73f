"""Tables of every kind under varied names, each with what its owner means by it."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

IDS = ["id", "example_id", "Question ID", "qid", "item", "doc_id", "Frage", "sample"]
NAMES = ["model", "Model Name", "system", "method", "agent", "config"]
VALUES = ["score", "correct", "accuracy", "reward", "f1", "judge_score", "Punkte"]
REPEATS = ["seed", "run", "epoch", "trial", "attempt", "Repetition"]
LABELS = ["label", "y_true", "target", "gold", "Ground Truth", "actual", "true_label"]
CANDIDATES = ["ridge", "forest", "gpt-4o", "Model B", "knn 5", "v2.1", "baseline", "模型"]
MEANS = ["Accuracy", "acc", "exact_match", "pass rate", "score"]
NOT_MEANS = ["F1", "Precision", "recall", "ROC-AUC", "macro_f1", "BLEU"]


@dataclass
class MadeUp:
    """`answers` are (key, n, means); the first is the owner's, and any other is as plausible."""

    files: dict[str, pl.DataFrame] | pl.DataFrame
    answers: list[tuple[str, int, dict[str, float]]]
    is_plain: bool = False
    key: str = "scores"
    options: dict = field(default_factory=dict)
    known: dict = field(default_factory=dict)
    """What the owner adds where a reading needs it."""


class Maker:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.n = int(self.random.integers(24, 60))
        self.id, self.name, self.value, self.repeat, self.label = map(
            self.pick, (IDS, NAMES, VALUES, REPEATS, LABELS)
        )
        self.candidates = self.random.permutation(CANDIDATES)[: self.random.integers(2, 5)].tolist()
        self.has_known_id = self.id != "Frage"
        spelling = "q{}" if self.id == "Frage" else self.pick(["q{}", "{}", "ex-{:03}"])
        self.ids = [spelling.format(k) for k in range(self.n)]

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def bits(self, size=None, chance=0.6):
        return (self.random.random(size or self.n) < chance).astype(int)

    def results(self, repeats=1):
        return {name: self.bits(self.n * repeats) for name in self.candidates}

    def answer(self, results, key="scores", n=None):
        return key, n or self.n, {name: float(np.mean(each)) for name, each in results.items()}

    def runs(self, repeats, name=None):
        numbers = np.tile(np.arange(1, repeats + 1), self.n)
        return {self.id: np.repeat(self.ids, repeats), name or self.repeat: numbers}

    def long(self, keys, results, value=None):
        wide = pl.DataFrame(keys | results)
        return wide.unpivot(
            index=list(keys), variable_name=self.name, value_name=value or self.value
        )

    def predicting(self, truth):
        return {
            name: np.where(self.bits(chance=0.9), truth, truth[::-1]) for name in self.candidates
        }


def wide(m):
    results = m.results()
    return MadeUp(pl.DataFrame(m.pick([{}, {m.id: m.ids}]) | results), [m.answer(results)], True)


def long(m):
    results = m.results()
    return MadeUp(m.long({m.id: m.ids}, results), [m.answer(results)], m.has_known_id)


def repeated(m):
    results, keys = m.results(3), m.runs(3)
    table = m.pick([pl.DataFrame(keys | results), m.long(keys, results)])
    return MadeUp(table, [m.answer(results)], m.has_known_id)


def file_per_candidate(m):
    results, path = m.results(), m.pick(["{}", "runs/{}/out"])
    files = {path.format(n): pl.DataFrame({m.id: m.ids, m.value: r}) for n, r in results.items()}
    return MadeUp(files, [m.answer(results)], m.has_known_id)


def files_without_ids(m):
    results = m.results()
    return MadeUp({n: pl.DataFrame({m.value: r}) for n, r in results.items()}, [m.answer(results)])


def transposed(m):
    results = m.results()
    cells = dict(zip(m.ids, np.array(list(results.values())).T, strict=True))
    cells = {f"q{k}": column for k, column in enumerate(cells.values())}
    return MadeUp(pl.DataFrame({m.name: m.candidates} | cells), [m.answer(results)])


def predictions(m):
    truth = m.pick([m.bits(), m.random.integers(0, 5, m.n), m.random.choice(["cat", "dog"], m.n)])
    predicted, keys = m.predicting(truth), {m.id: m.ids, m.label: truth}
    table = m.pick([pl.DataFrame(keys | predicted), m.long(keys, predicted, "prediction")])
    right = {name: each == truth for name, each in predicted.items()}
    known = {"metric": "accuracy"}
    return MadeUp(table, [m.answer(right, "predictions")], known=known)


def probabilities(m):
    truth, label = m.bits(), m.pick([m.label, "Survived"])
    chances = {name: (0.1 + 0.3 * truth + 0.5 * m.random.random(m.n)) for name in m.candidates}
    right = {name: (each >= 0.5) == truth for name, each in chances.items()}
    table = pl.DataFrame({m.id: m.ids, label: truth} | chances)
    return MadeUp(table, [m.answer(right, "predictions")], known={"metric": "accuracy"})


def leaderboard(m):
    mean, name = m.pick(MEANS), m.pick([m.name, "Team"])
    figures = {each: m.random.integers(5, 95, len(m.candidates)) / 100 for each in (mean, "other")}
    table = pl.DataFrame({name: m.candidates, mean: figures[mean]})
    table = table.with_columns(pl.Series(each, figures["other"]) for each in [m.pick(NOT_MEANS)])
    answer = "mean_scores", 200, dict(zip(m.candidates, figures[mean], strict=True))
    options = m.pick([{}, {"value_column": mean}, {"transposed": True}, {"missing": "worst"}])
    return MadeUp(table, [answer], options=options, known={"n": 200})


def row_per_metric(m):
    figures = {name: m.random.integers(5, 95, 3) / 100 for name in m.candidates}
    metrics = [m.pick(MEANS), *NOT_MEANS[:2]]
    answer = "mean_scores", 200, {name: each[0] for name, each in figures.items()}
    table = pl.DataFrame({m.pick(["metric", "Kennzahl"]): metrics} | figures)
    return MadeUp(table, [answer], known={"n": 200})


def one_system(m):
    names = m.pick([["faithfulness", "answer_relevancy"], ["exact_match", "f1"], ["acc", "reward"]])
    results = {name: m.bits() for name in names}
    answers = [m.answer({name: each}) for name, each in results.items()]
    return MadeUp(pl.DataFrame({m.id: m.ids} | results), answers)


def folds(m):
    figures = {name: m.random.random(5) for name in m.candidates}
    by_column = {f"split{k}_test_score": m.random.random(len(m.candidates)) for k in range(3)}
    tables = [
        {m.pick(["fold", "CV fold", "kfold"]): np.arange(5)} | figures,
        {"name": [f"Fold {k}" for k in range(5)]} | figures,
        {"params": m.candidates, "param_depth": np.arange(len(m.candidates))} | by_column,
    ]
    return MadeUp(pl.DataFrame(m.pick(tables)), [], options=m.pick([{}, {"clip": True}]))


def numbered_rows(m):
    results, keys = m.results(3), m.runs(3)
    keys = {m.pick(["task", "prompt", "Aufgabe"]): [f"t{each}" for each in keys.pop(m.id)]} | keys
    rows = {m.pick(["id", "uuid"]): [f"u{k}" for k in range(3 * m.n)]}
    table = m.pick([pl.DataFrame(rows | keys | results), m.long(rows | keys, results)])
    return MadeUp(table, [m.answer(results)])


def raters(m):
    results = m.results(4)
    keys = m.runs(4, m.pick(["Rater", "annotator", "k"]))
    return MadeUp(pl.DataFrame(keys | results), [m.answer(results)])


def setting_with_seed(m):
    results, keys = m.results(2), m.runs(2)
    keys[m.pick(["lr", "temperature", "top_p"])] = np.tile([0.1, 0.2], m.n)
    apart = {f"{n}/{lr}": r[k::2] for n, r in results.items() for k, lr in enumerate([0.1, 0.2])}
    return MadeUp(m.long(keys, results, "score"), [m.answer(apart)])


def named_runs(m):
    results, m.name = m.results(), m.pick(["run", "run_id", "Modell"])
    m.id = "qid"
    return MadeUp(m.long({m.id: m.ids}, results), [m.answer(results)])


def ids_within_tasks(m):
    results, keys = m.results(2), m.runs(2)
    keys = {"id": keys[m.id], m.pick(["task", "dataset", "suite"]): np.tile(["math", "code"], m.n)}
    return MadeUp(pl.DataFrame(keys | results), [m.answer(results, n=2 * m.n), m.answer(results)])


def oddly_named_candidate(m):
    results = m.results()
    odd = results | {m.pick(["image", "hnsw_index", "output", "document"]): m.bits()}
    return MadeUp(pl.DataFrame({"example_id": m.ids} | odd), [m.answer(odd), m.answer(results)])


def wrong_direction(m):
    results = m.results()
    value, sent, key = m.pick([("accuracy", "losses", "scores"), ("error", "scores", "losses")])
    return MadeUp(m.long({m.id: m.ids}, results, value), [m.answer(results, key)], key=sent)


def training_rows(m):
    split = {m.pick(["split", "set", "Teil"]): np.where(m.bits(), "train", "test")}
    return MadeUp(pl.DataFrame({"id": m.ids} | split | m.results()), [])


def retries(m):
    tries = m.random.geometric(0.5, m.n)
    rows = [(i, k, int(k == t)) for i, t in zip(m.ids, tries, strict=True) for k in range(1, 4)[:t]]
    return MadeUp(pl.DataFrame(rows, [m.id, m.repeat, "solver"], orient="row"), [])


def criteria(m):
    results, keys = m.results(3), m.runs(3)
    keys = {m.id: keys[m.id], m.pick(["metric", "Measure"]): np.tile(["tone", "tact", "wit"], m.n)}
    return MadeUp(m.long(keys, results, "score"), [m.answer(results)])


def ratings_of_several_things(m):
    tone, tact, m.id = m.results(), m.results(), "qid"
    table = m.long({m.id: m.ids}, tone, "f1").with_columns(
        tact=np.concatenate(list(tact.values())), never_run=None, words=pl.int_range(pl.len()) + 9
    )
    return MadeUp(table, [m.answer(tone), m.answer(tact)])


def repeated_texts(m):
    results = m.results(3)
    texts = {"Frage": np.repeat([f"why {k}" for k in range(m.n)], 3)}
    texts["Antwort"] = [f"since {k}" for k in range(3 * m.n)]
    return MadeUp(pl.DataFrame(texts | results), [m.answer(results), m.answer(results, n=3 * m.n)])


def classes_under_any_name(m):
    m.n, label = 300, m.pick(["Species", "Ziffer"])
    truth = m.pick([m.random.integers(0, 8, m.n), m.random.choice(["cat", "dog", "eel"], m.n)])
    predicted = m.predicting(truth)
    right = {name: each == truth for name, each in predicted.items()}
    answers = [m.answer(right, "predictions")]
    if truth.dtype.kind == "i":
        answers.append(m.answer({label: truth} | predicted))
    known = {"metric": "accuracy", "label_column": label, "range": {"low": 0, "high": 7}}
    return MadeUp(pl.DataFrame({label: truth} | predicted), answers, known=known)


def predictions_beside_inputs(m):
    truth = m.random.choice(["cat", "dog"], m.n)
    guess = np.where(m.bits(chance=0.8), truth, truth[::-1])
    inputs = {"qid": m.ids, "weight": m.random.uniform(2, 30, m.n), m.label: truth}
    table = pl.DataFrame(inputs | {"pred_text": np.char.add("a ", guess), "pred_class": guess})
    answer = m.answer({"pred_class": guess == truth}, "predictions")
    return MadeUp(table, [answer], known={"metric": "accuracy"})


def search(m):
    means, number = m.random.integers(5, 95, 6) / 100, m.pick(["number", "trial", "Versuch"])
    table = pl.DataFrame({number: range(6), "val_acc": means, "lr": m.random.random(6)})
    return MadeUp(table, [], key="mean_scores", options={"n": 200})


def means_of_several_sets(m):
    sets = m.pick([{"dataset": ["news", "mail"]}, {"data": ["news", "mail"], "n": [200, 350]}])
    table = m.long(sets, {name: m.random.random(2) for name in m.candidates}, "accuracy")
    return MadeUp(table, [], key="mean_scores", options={"n": 200})


def uneven_files(m):
    results = m.results()
    table = pl.DataFrame(results)
    if m.pick([True, False]):
        return MadeUp({"news": table[:9], "mail": table[9:]}, [m.answer(results)])
    return MadeUp(
        {name: pl.DataFrame({"score": m.bits(9 + k)}) for k, name in enumerate(results)}, []
    )


KINDS = [
    *(wide, long, repeated, file_per_candidate, files_without_ids, transposed, predictions),
    *(probabilities, leaderboard, row_per_metric, one_system, folds, numbered_rows, raters),
    *(setting_with_seed, named_runs, ids_within_tasks, oddly_named_candidate, wrong_direction),
    *(training_rows, retries, criteria, ratings_of_several_things, repeated_texts, search),
    *(classes_under_any_name, predictions_beside_inputs, means_of_several_sets, uneven_files),
]
