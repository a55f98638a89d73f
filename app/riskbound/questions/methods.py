"""Chooses the selection method for the options, and allocates δ."""

from riskbound.core.allocation import Allocation, DeltaSplit
from riskbound.core.bounds.betting import BettingEstimator
from riskbound.core.methods.base import Method
from riskbound.core.methods.bernstein import BernsteinMethod
from riskbound.core.methods.hoeffding import HoeffdingMethod
from riskbound.core.methods.upper_bound import UpperBoundMethod, choose_selection_split
from riskbound.core.sample import HistogramSample
from riskbound.errors import InputError, build_conflict_error, build_field_error
from riskbound.questions.inputs import Inputs
from riskbound.schemas.options import ConfidenceOptions, MethodOptions


def allocate_delta(options: ConfidenceOptions, inputs: Inputs, split: DeltaSplit) -> Allocation:
    return Allocation(inputs.dictionary, options.delta, options.looks, split)


def choose_method(options: MethodOptions, inputs: Inputs) -> Method:
    sample = inputs.sample
    estimator = inputs.metric.build_estimator(sample)
    name = options.method or estimator.name
    is_plain_mean = isinstance(sample, HistogramSample) or not inputs.prepared.example_losses
    if not is_plain_mean and name != estimator.name:
        message = f"`{name}` is valid only for an unweighted mean over examples. Remove `method`."
        raise build_conflict_error("method", message)
    if (constant := options.bernstein_constant) is not None:
        return BernsteinMethod(allocate_delta(options, inputs, BernsteinMethod.split), constant)
    if name == "hoeffding":
        return HoeffdingMethod(allocate_delta(options, inputs, HoeffdingMethod.split))
    if name == "betting" and isinstance(sample, HistogramSample):
        estimator = BettingEstimator(sample)
    if name != estimator.name:
        message = (
            f"`{name}` needs the values, their histograms, or means with `binary`. Send them "
            "(to plan, as a pilot; `bounds` takes none), or use `hoeffding`."
        )
        raise build_field_error("needs_values", "method", message)
    split = choose_selection_split(estimator, inputs.dictionary)
    return UpperBoundMethod(allocate_delta(options, inputs, split), estimator)


def build_pairs_error(field: str, question: str, reference: str) -> InputError:
    message = (
        f"{question} needs the per-example differences between candidates. Send `losses` "
        f"or `scores`, or histograms with `difference_histograms` from {reference}."
    )
    return build_field_error("needs_pairs", field, message)
