"""Install one conda package and its dependencies: `conda_install.py CHANNEL SPEC PREFIX DOWNLOADS`.

Run as a script, so that the installer's threads, memory and umask never touch the server's process.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def _install(channel: str, spec: str, prefix: Path, downloads: Path) -> None:
    gateway = Gateway(cache_dir=downloads / "index")
    records = await solve([channel], [spec], gateway=gateway, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


def main() -> None:
    channel, spec, prefix, downloads = sys.argv[1:]
    # Under root, Postgres runs as another user, who must be able to read all this.
    os.umask(0o022)
    status = 0
    try:
        asyncio.run(_install(channel, spec, Path(prefix), Path(downloads)))
    except Exception as error:
        print("error:", " ".join(str(error).split())[:300], flush=True)
        status = 1
    # The installer's native threads may still call into an interpreter that is shutting down.
    os._exit(status)


if __name__ == "__main__":
    main()
