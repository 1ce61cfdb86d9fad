"""Who changed what, and who read which transcript."""
