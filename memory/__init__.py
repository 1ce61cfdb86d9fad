"""What a long call must not forget: fading, the ledger and the watchdog."""
