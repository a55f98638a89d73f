"""The recognised column names. Letter case, spaces and punctuation make no difference."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from string import digits, punctuation
from typing import NamedTuple


class Role(Enum):
    EXAMPLE_ID = auto()
    ID = auto()
    EXAMPLE = auto()  # Such as `question`, which may hold an id or the text.
    OTHER_ID = auto()  # The id of something unknown, or a `task`: an example, or a set of them.
    INDEX = auto()
    REPEAT = auto()
    GROUP = auto()  # A property that may set examples or candidates apart.
    ANNOTATION = auto()  # Recorded beside a result, and free to differ between repeats.
    LABEL = auto()
    PREDICTION = auto()
    CANDIDATE = auto()
    PROMPT = auto()  # A candidate in some tables, and the example in others.
    VALUE = auto()


ID_ROLES = (Role.EXAMPLE_ID, Role.ID, Role.EXAMPLE)

_EXAMPLES = "example|sample|question|item|instance|problem|doc|document|query|case|testcase|image"
_CANDIDATES = (
    "model|candidate|system|method|provider|agent|variant|config|configuration|checkpoint"
    "|algorithm|estimator|classifier|predictor|policy|llm|submission"
)
_REPEATS = "epoch|run|repeat|repetition|rep|replicate|trial|seed|attempt|iteration|rollout"
_NUMBER = "id|idx|index|no|nr|num|number"
_TASKS = (
    "task|split|dataset|corpus|(?:test|eval)set|benchmark|suite|subset|subject|category|domain"
    "|language"
)
_FOLDS = f"(?:cv|k)?fold(?:{_NUMBER})?"
_PREDICTS = re.compile("preds?|predict(?:ions?|ed)|prob(?:as?|s|abilit(?:y|ies))?|yhat|forecast")
_PATTERNS = {
    Role.EXAMPLE_ID: "exampleid",
    Role.ID: f"id|ids|uid|uuid|qid|exampleids|(?:{_EXAMPLES}|task|test)(?:{_NUMBER})",
    Role.EXAMPLE: f"(?:{_EXAMPLES})(?:name)?",
    Role.OTHER_ID: "task|taskname|key|file|filename",
    Role.INDEX: rf"index|idx|row(?:{_NUMBER}|names?)?|unnamed\d+|indexlevel\d+",
    Role.REPEAT: f"(?:{_REPEATS}|randomseed|step)(?:{_NUMBER})?|{_FOLDS}",
    Role.GROUP: (
        "split|istrain|istest|dataset|benchmark|subset|subject|category|difficulty|temperature|metric"
    ),
    Role.ANNOTATION: (
        "notes?|comments?|remarks?|reasoning|explanation|timestamp|date|url|license|org(?:anization)?"
        "|response|output|completion|(?:total|working"
        "|elapsed|input|output|prompt|completion)?(?:time|latency|duration|cost|tokens)(?:ms|s|usd)?"
    ),
    Role.LABEL: (
        "(?:true|actual|gold|real|expected|correct)(?:label|class|value|answer|y)s?|labels?|targets?"
        "|y(?:true|test|actual|val)|gold|(?:ground)?truth|actuals?|observed|answer|class"
    ),
    Role.PREDICTION: f"(?:y|oof)?(?:{_PREDICTS.pattern})(?:label|class)?",
    Role.CANDIDATE: f"(?:ml|base)?(?:{_CANDIDATES})s?(?:name|id)?",
    Role.PROMPT: "(?:prompt|template)(?:name|id|variant|version)?",
    Role.VALUE: (
        "scores?|value|loss|losses|(?:is)?correct|accuracy|acc|reward|result|passed|success"
        "|resolved|exactmatch"
    ),
}
_ROLE = re.compile("|".join(f"(?P<{role.name}>{words})" for role, words in _PATTERNS.items()))
# The table takes out the usual marks far sooner than the pattern, which finds any others.
_PUNCTUATION = re.compile(r"[^\w\n ]+")
_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(punctuation, " "))
_ENDS_IN_ID = re.compile(r"(?i:[\W_](?:id|idx|index))$|[a-z]I[dD]$")
_CAMEL_HUMP = re.compile(r"[A-Z](?<=[a-z]{2}.)")

# These are matched against whole names or labels, once normalized.
SUMMARY = re.compile("(?:grand|sub)?totals?|sum|mean|average|avg|overall|median|std")
_ACROSS_CANDIDATES = re.compile(f"{SUMMARY.pattern}|all|best|worst|max|min|oracle")
NUMBERED_EXAMPLE = re.compile(rf"(?:{_EXAMPLES}|task|test|row|id|ex|q)\d+")
EXAMPLE_LABEL = re.compile(f"{NUMBERED_EXAMPLE.pattern}|[a-z]|(?=.*[a-f])[0-9a-f]{{8,}}")
NUMBERED_REPEAT = re.compile(rf"(?:{_REPEATS}|fold|r)?\d+")
NUMBERED_FUNCTION = re.compile(r"[fr]\d+")  # Beside f2, f1 is no F1.
ENDS_IN_REPEAT = re.compile(rf"\w*(?:{_REPEATS})\d+")
NUMBERED_RUN = re.compile(rf"(?:{_REPEATS}|{_CANDIDATES}|exp|experiment|gpt|[mv])\d+")
STRATUM = re.compile("category|subject|difficulty|topic|metric")
STATUS = re.compile(r"\w*(?:state|status)")
TUNER_COLUMN = re.compile(r"params(?!\d|[bm]?$)\w+|datetime(?:start|complete)|trainingiteration")
FEATURE = re.compile(r"(?:x|feat|feature|input)\d*|var\d+")  # VAR is a model of time series.
FOLD = re.compile(_FOLDS)
NUMBERED_FOLD = re.compile(r"(?:cv|k)?fold\d+\w*|split\d+(?:test|train)\w+|(?:mean|std)testscore")
TRAINING = re.compile("train(?:ing)?(?:set|data)?")
SPLIT_FLAG = re.compile("istrain|istest")
TASK = re.compile(rf"(?:by|per)?(?:{_TASKS})s?(?:name)?|math|code|coding|gsm8k|mmlu\w*|humaneval")
MODEL = re.compile(
    rf"\w*(?:{_CANDIDATES}|baseline|gpt|llama|claude|gemini|qwen|mistral|bert|resnet|forest|svm|knn"
    r"|regression|boost|bayes|decisiontree)\w*"
)
METRIC = re.compile("(?:metric|measure)s?(?:name)?")
SIZE = re.compile("n|ntotal|(?:n|num)?(?:examples|samples|questions)|count|support")
_UNCERTAINTY = "std(?:err(?:or)?|dev)?|standard(?:err(?:or)?|deviation)|variance"
NOT_A_METRIC = re.compile(rf"{SIZE.pattern}|\w*(?:{_UNCERTAINTY})\w*|s[ed]|sem|rank|\d*ci\d*")

# These are matched against the words of a name.
_NOT_MEANS = (
    r"f1|f\d?(?:score|measure)|precision|recall|specificity|sensitivity|(?:roc|pr)?auc|auroc|auprc"
    "|mcc|kappa|r2|rmse|bleu|perplexity|ppl|median|elo|pearson|spearman"
)
_HIGHER = (
    r"accuracy|acc|win|correct(?:ness)?|reward|pass(?:ed)?|success|resolved|(?:exact)?match|f1|precision"
    r"|recall|(?:roc)?auc|auroc|bleu|rouge\w*|meteor|chrf|ndcg|mrr|m?ap|faithfulness|relevanc[ey]"
    "|ground(?:ing|edness)|coherence|fluency|helpfulness|similarity|iou|dice|specificity|mcc|r2"
)
_LOWER = (
    "(?:log)?loss(?:es)?|errors?|err|r?mse|map?e|brier|wer|cer|perplexity|nll|regret|incorrect"
    "|severity|toxicity|hallucinations?|violations?"
)
_LABEL_WORD = re.compile("y|labels?|target|truth|gold|actual")
_MEASURE = re.compile(f"(?P<scores>{_HIGHER})|(?P<losses>{_LOWER})|{_NOT_MEANS}|scores?|value")
_KEYWORD = re.compile(f"{_MEASURE.pattern}|{_PREDICTS.pattern}|{_LABEL_WORD.pattern}")
# Digits that occur in no pattern are interchangeable.
_UNUSED_DIGITS = "".join(sorted(set(digits) - set(_ROLE.pattern + _KEYWORD.pattern)))
_MERGE_DIGITS = str.maketrans(dict.fromkeys(_UNUSED_DIGITS, _UNUSED_DIGITS[0]))
_AVERAGES = "macro|weighted|balanced"
# Over a corpus, error rates of words and characters weigh by length.
_NOT_MEAN = re.compile(
    rf"(?:{_AVERAGES}|micro|mean)?(?:{_NOT_MEANS}|auc(?:pr|roc)|aupr|prc|m?ap|miou|rsquared?|rmsle"
    r"|nrmse|rootmean|bacc|[pn]pv|[tf][pn]r|fdr|(?:true|false)(?:positive|negative)|chrf|sacrebleu"
    rf"|{_UNCERTAINTY}|s[ed]|sem|ci|wer|cer|ece|eer|fid|gini|matthews|kendall|corr(?:elation)?)(?:{_AVERAGES}|micro|score|\d+)?"
    rf"|(?:{_AVERAGES})(?:acc|accuracy|avg|average)?"
)
_AGGREGATE = re.compile(f"{_NOT_MEANS}|accuracy|acc|mean|avg|average|rate|mse|mae")
_QUALIFIER = re.compile(
    r"\d+|top\d*|mean|avg|average|test|val|valid|validation|eval|train|is|exact|roc|pr|micro|rate"
    f"|norm|log|abs|absolute|squared|answer|context|at|k|l|{_AVERAGES}"
)


@dataclass(frozen=True)
class Measure:
    """What a name such as `test_f1` or `ridge_loss` says about the values under it."""

    words: frozenset[str]
    is_bare: bool
    """The name has no other word, which could name a candidate."""
    data_kind: str | None
    """`scores` or `losses`, if the name says which way is better."""
    is_aggregate: bool
    """A fraction under this name is usually computed from many examples."""

    @property
    def is_generic(self) -> bool:
        return self.words <= {"score", "scores", "value"}


def normalize_name(name: str) -> str:
    return normalize_names([name])[0]


def normalize_names(names: Collection[str]) -> list[str]:
    lines = unicodedata.normalize("NFKC", _join_lines(names)).casefold()
    return _remove_punctuation(lines).replace(" ", "").split("\n") if names else []


def _remove_punctuation(text: str) -> str:
    return _PUNCTUATION.sub(" ", text.translate(_PUNCTUATION_TO_SPACE))


def _join_lines(names: Iterable[str]) -> str:
    """One call on a long text costs far less than a call for each of thousands of names."""
    return "\n".join([name.replace("\n", " ") for name in names])


def _split_words(text: str) -> list[str]:
    return _remove_punctuation(_CAMEL_HUMP.sub(lambda hump: " " + hump[0], text)).split()


def matches_pattern(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(normalize_name(name)) is not None


def most_match(pattern: re.Pattern[str], names: Collection[str]) -> bool:
    return 2 * sum(map(bool, map(pattern.fullmatch, normalize_names(names)))) > len(names)


class Name(NamedTuple):
    """The traits of a column name."""

    role: Role | None = None
    measure: Measure | None = None
    is_prediction: bool = False
    is_summary: bool = False
    """It is named like a figure across candidates, such as `mean` or `best`."""
    is_label: bool = False


def parse_names(names: Collection[str]) -> dict[str, Name]:
    """Omit unrecognised names, which nearly all are in a very wide table."""
    # Such names are mostly numbered, and then have few shapes.
    shapes = _join_lines(names).translate(_MERGE_DIGITS).split("\n")
    distinct = set(shapes)
    words = map(str.casefold, set(_split_words(" ".join(distinct))))
    has_keyword = any(map(_KEYWORD.fullmatch, words))
    recognised = {
        shape
        for shape, normalized in zip(distinct, normalize_names(distinct), strict=True)
        if _match_role(shape, normalized)
        or _ACROSS_CANDIDATES.fullmatch(normalized)
        or (has_keyword and any(_parse_name(shape)))
    }
    pairs = zip(names, shapes, strict=False) if recognised else ()
    return {name: _parse_name(name) for name, shape in pairs if shape in recognised}


def _parse_name(name: str) -> Name:
    normalized, words = normalize_name(name), list(map(str.casefold, _split_words(name)))
    role = _match_role(name, normalized)
    is_prediction = role is Role.PREDICTION or any(map(_PREDICTS.fullmatch, words))
    is_summary = bool(_ACROSS_CANDIDATES.fullmatch(normalized))
    is_label = not is_prediction and any(map(_LABEL_WORD.fullmatch, words))
    return Name(role, _match_measure(words), is_prediction, is_summary, is_label)


def infer_role(name: str) -> Role | None:
    return _match_role(name, normalize_name(name))


def infer_measure(name: str) -> Measure | None:
    return _match_measure(list(map(str.casefold, _split_words(name))))


def _match_role(name: str, normalized: str) -> Role | None:
    if name in ("#", "...1"):
        return Role.INDEX
    if match := _ROLE.fullmatch(normalized):
        return Role[str(match.lastgroup)]
    is_id = normalized.endswith(("id", "idx", "index")) and _ENDS_IN_ID.search(name)
    return Role.OTHER_ID if is_id else None


def _match_measure(words: list[str]) -> Measure | None:
    found = [match for match in map(_MEASURE.fullmatch, words) if match]
    if not found:
        return None
    named = frozenset(match[0] for match in found)
    data_kinds = {match.lastgroup for match in found if match.lastgroup}
    is_bare = all(word in named or _QUALIFIER.fullmatch(word) for word in words)
    if is_bare and named <= {"score", "scores"}:  # With another word it may be `toxicity_score`.
        data_kinds = {"scores"}
    return Measure(
        named,
        is_bare,
        data_kind=data_kinds.pop() if len(data_kinds) == 1 else None,
        is_aggregate=any(map(_AGGREGATE.fullmatch, words)),
    )


def is_mean(name: str) -> bool:
    """Whether a figure of this name could be a plain mean. `r_squared` is told by two words."""
    words = normalize_names(_split_words(name))
    return not any(map(_NOT_MEAN.fullmatch, [*words, *map("".join, pairwise(words))]))


def infer_data_kind(name: str) -> str | None:
    return measure.data_kind if (measure := infer_measure(name)) else None


def are_metric_names(names: Collection[str]) -> bool:
    """Whether most of these name a measure and nothing else."""
    return 2 * sum(measure.is_bare for measure in map(infer_measure, names) if measure) > len(names)
