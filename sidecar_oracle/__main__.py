import sys
from pathlib import Path

# `python -m` puts the working folder first, where a project's own `adapters/` would stand in for ours.
if not sys.flags.safe_path and Path(sys.path[0]).resolve() != Path(__file__).resolve().parents[1]:
    del sys.path[0]

from sidecar_oracle.cli import main

main()
