"""Stored data from the command line: erasing, exporting, backing up and restoring."""
