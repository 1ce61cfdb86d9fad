"""Distilling the ledger on workers, and the watchdog."""
