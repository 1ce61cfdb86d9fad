"""A typed call through the real supervisor, with nothing stored or sent."""
