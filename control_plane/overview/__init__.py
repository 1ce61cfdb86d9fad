"""How an account's calls have gone, and what is switched off."""
