import numpy as np
from numpy.testing import assert_array_equal

from riskbound.readers.labels import LabelEncoder, PredictionEncoder


def test_encodes_categories_ignoring_whitespace():
    encoder = LabelEncoder()
    encoder.encode(["cat", "dog", "1"])
    assert_array_equal(encoder.encode(["dog ", "eel", None, 1.0]), [1, 3, np.nan, 2])
    assert encoder.categories == ("cat", "dog", "1", "eel")


def test_numbers_are_categories_only_if_all_are_labels():
    encoder = PredictionEncoder(["1", "2", "other"])
    assert encoder.are_labels([1, 2.0, None])
    assert not encoder.are_labels([1, 0.5])
