"""The front door: command line, composition root, private servers and the demo."""
