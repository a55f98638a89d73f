"""The example tables that Swagger UI and the page offer. examples/make_digits.py writes them."""

from pathlib import Path

LOSSES = Path(__file__).with_name("digits_errors.csv")
DICTIONARY = Path(__file__).with_name("digits_dictionary.json")
FILES = {
    "losses": LOSSES,
    "dictionary": DICTIONARY,
    "predictions": LOSSES.with_name("digits_odd_or_even.csv"),
    "leaderboard": LOSSES.with_name("digits_leaderboard.csv"),
    "race": LOSSES.with_name("digits_race.csv"),
}
# Swagger UI cannot prefill a file input, so a form can name a built-in table instead.
BUILT_IN_TABLES = {
    "digits": "The errors of 24 classifiers on 1,200 images of digits",
    "digits_with_dictionary": "The same, with their copies and families declared",
}
