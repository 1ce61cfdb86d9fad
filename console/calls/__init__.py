"""The list of calls, and the upload of past ones."""
