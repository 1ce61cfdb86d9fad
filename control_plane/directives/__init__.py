"""An agent's standing directive: its versions, their trials, and the optimizer that proposes them."""
