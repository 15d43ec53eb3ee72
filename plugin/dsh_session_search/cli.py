"""The dsh-session-search command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .bundle import SetupError, version, write_bundle
from .profile import install, profile_folder, uninstall


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="dsh-session-search", description="Set up the session-search plugin.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version()}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("bundle", help="write the plugin as a self-contained bundle").add_argument("folder", type=Path)
    for name, summary in (("install", "add the plugin to a profile"), ("uninstall", "take it out of a profile")):
        commands.add_parser(name, help=summary).add_argument(
            "--profile", required=True, metavar="NAME", help="a profile under $DSH_HOME (default ~/.dsh)"
        )
    options = parser.parse_args(argv)
    try:
        if options.command == "bundle":
            write_bundle(options.folder)
            print(f"Wrote the bundle to {options.folder}")
        else:
            profile = profile_folder(options.profile)
            (install if options.command == "install" else uninstall)(profile)
            print(f"Updated {profile}. Restart dsh for it to take effect.")
    except (SetupError, OSError) as error:
        print(f"dsh-session-search: {error}", file=sys.stderr)
        return 2 if isinstance(error, SetupError) else 1
    return 0
