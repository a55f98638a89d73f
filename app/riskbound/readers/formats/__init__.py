"""One module per file format. Each returns a `RawTable`, whose columns have no roles yet."""
