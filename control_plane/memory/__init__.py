"""Fading memory on an API node, and what each prompt kept."""
