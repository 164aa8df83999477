"""Installs the library alone, as .mpy: compiling its source takes more heap than a chip has."""

from pathlib import PurePosixPath

from chipmcp_tools import bytecode, sources
from chipmcp_tools.board import transfer
from chipmcp_tools.board.deploy import require_loadable
from chipmcp_tools.board.link import FlashFull, digest
from chipmcp_tools.board.progress import progress
from chipmcp_tools.board.repl import Repl
from chipmcp_tools.errors import UserError

FOLDER = "lib/chipmcp"
_DRAFT = "lib/.chipmcp"


def install(port: str) -> None:
    """The old copy goes whole, since an import prefers a .py left by `mip` to its .mpy."""
    files = bytecode.compile_package(sources.LIBRARY)
    with Repl(port) as board:
        info = board.info()
        require_loadable(info.mpy, info.version)
        board.remove(_DRAFT)
        try:
            _write(board, {name.replace("chipmcp", _DRAFT, 1): files[name] for name in files})
        except FlashFull:
            board.remove(_DRAFT)
            raise
        board.remove(FOLDER)
        board.rename(_DRAFT, FOLDER)
    print(f"Installed {len(files)} modules in /{FOLDER}.")


def _write(board: Repl, files: dict[str, bytes]) -> None:
    folders = {str(folder) for path in files for folder in PurePosixPath(path).parents[:-1]}
    for folder in sorted(folders):
        board.make_folder(folder)
    with progress("Copying", sum(map(len, files.values()))) as advance:
        for path, content in files.items():
            transfer.append(board, path, [transfer.Stretch(content, held=None)], advance)
            if board.digests(path, [0, len(content)]) != [digest(content)]:
                raise UserError("files were damaged on the way. Try again, with another USB cable.")
