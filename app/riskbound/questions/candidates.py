"""Builds the `Dictionary` from declared candidates, the data's columns, or sizes alone."""

from riskbound.core import dictionary as dictionaries
from riskbound.core.dictionary import Dictionary
from riskbound.core.grouping import Candidate, reject_candidates
from riskbound.datasets.scale import Scale
from riskbound.errors import build_conflict_error, build_field_error
from riskbound.limits import InputLimits
from riskbound.schemas.options import BaseOptions, SizeOptions


def build_dictionary(
    options: BaseOptions, columns: list[str], scale: Scale, limits: InputLimits
) -> Dictionary:
    """Build the dictionary, without applying `tried` or `thresholds`."""
    declared = options.dictionary
    if isinstance(options, SizeOptions) and (options.size or options.family_sizes):
        if columns or declared or (options.size and options.family_sizes):
            message = "`size` and `family_sizes` each replace `dictionary` and data. Send only one."
            raise build_conflict_error("size" if options.size else "family_sizes", message)
        if options.size:
            return dictionaries.from_size(options.size)
        sizes = options.family_sizes or {}
        limits.check_candidates(len(sizes))
        limits.check_names(sizes)
        return dictionaries.from_family_sizes(sizes)
    if not columns and not declared:
        alternatives = "`size` or `family_sizes`" if isinstance(options, SizeOptions) else "data"
        message = f"There are no candidates. Send a `dictionary`, or {alternatives}."
        raise build_field_error("no_candidates", "dictionary", message)

    candidates = [Candidate(**vars(entry)) for entry in declared.candidates] if declared else []
    labels = {*columns, *(candidate.name for candidate in candidates)}
    families = {family for candidate in candidates for family in candidate.families or ()}
    limits.check_candidates(max(len(labels), len(families)))
    limits.check_names(labels | families)
    low, high = scale.to_risk(0.0), scale.to_risk(1.0)
    if invalid_names := [
        candidate.name
        for candidate in candidates
        if not all(low <= loss <= high for loss in candidate.outcome_losses or ())
    ]:
        message = f"has `outcome_losses` outside {Scale(low, high)}"
        reject_candidates(
            "out_of_range", invalid_names, message, "Set `range` to hold every outcome"
        )
    probabilities = declared.outcome_probabilities if declared else None
    return dictionaries.from_candidates(candidates, probabilities, columns)
