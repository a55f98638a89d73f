"""Selection methods: one theorem per module."""
