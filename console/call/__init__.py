"""One call, live or finished."""
