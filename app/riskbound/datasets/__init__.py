"""The kinds of dataset, and the preprocessing that turns each into a `Sample`."""
