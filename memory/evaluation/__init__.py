"""Comparing ways to remember a call: what each keeps of planted facts, and what each costs."""
