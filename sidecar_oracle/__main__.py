from sidecar_oracle.cli import main

main()
