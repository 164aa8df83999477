"""The secrets of each board that a project runs on.

The board that device.toml names has those of the project's secrets.toml. Any other has a name of
its own, and boards/NAME/secrets.toml. Its tokens and keys are in that file alone, so that one
board's never open another. Whatever else the file lacks comes from the project's.
"""

from pathlib import Path
from secrets import token_hex

from chipmcp_tools.errors import UserError
from chipmcp_tools.project import secrets as store
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.create import complete_secrets
from chipmcp_tools.project.secrets import Secrets

_FOLDER = "boards"
_OWN = ("token", "read_token", "deploy_key", "setup_password")


def names(project: Path) -> list[str]:
    return sorted(path.parent.name for path in project.glob(f"{_FOLDER}/*/{store.FILE}"))


def secrets_of(project: Path, sibling: str | None) -> Secrets:
    """With no `sibling`, of the board that device.toml names."""
    shared = store.load_secrets(project)
    if not sibling:
        return shared
    own = store.stored_secrets(_folder(project, sibling))
    if own.get("deploy_key", "") in (own.get("token"), own.get("read_token")):
        raise UserError(f"the deploy_key of {sibling} must differ from its tokens.")
    replaced = (*_OWN, "wifi_") if "wifi_ssid" in own else _OWN
    return {key: shared[key] for key in shared if not key.startswith(replaced)} | own


def deploy_keys(project: Path, likely: str) -> list[str]:
    """Of all the project's boards, with that of the `likely` one first."""
    boards = sorted([None, *names(project)], key=lambda name: name != likely.lower())
    keys = [key for name in boards if (key := secrets_of(project, name).get("deploy_key"))]
    if not keys:
        raise UserError(
            f"{project.resolve() / store.FILE} has no deploy_key. The first deploy by cable makes "
            "it. From another folder, give --project."
        )
    return keys


def complete(
    project: Path, sibling: str | None, config: Config, on_board: Secrets, board_name: str | None
) -> Secrets:
    """The secrets for a board's release, after saving those that its file lacks.

    The board's present keys are kept only if it stays who it is.
    """
    shared = {key: value for key, value in on_board.items() if key not in _OWN}
    kept = on_board if board_name == config["name"] else {}
    complete_secrets(project, config, shared if sibling else on_board)
    secrets, fresh = secrets_of(project, sibling), {}
    if sibling:
        fresh["token"] = store.new_token()
        if "setup_password" in secrets_of(project, None):
            fresh["setup_password"] = store.new_setup_password()
        if "token" not in secrets and "read_token" in kept:
            fresh["read_token"] = kept["read_token"]
    if config["network_deploy"] and "wifi_ssid" in secrets:
        fresh["deploy_key"] = token_hex(32)
    if missing := {key: kept.get(key, value) for key, value in fresh.items() if key not in secrets}:
        save(project, sibling, missing)
        print(f"Saved {', '.join(missing)} in {_folder(project, sibling) / store.FILE}")
    secrets |= missing
    if not config["network_deploy"]:
        secrets.pop("deploy_key", None)
    return secrets


def save(
    project: Path, sibling: str | None, changes: Secrets, on_board: Secrets | None = None
) -> None:
    """A sibling that has no file yet keeps the keys that it has `on_board`."""
    folder = _folder(project, sibling)
    if sibling and sibling not in names(project):
        folder.mkdir(parents=True, exist_ok=True)
        changes = {key: value for key, value in (on_board or {}).items() if key in _OWN} | changes
    store.save_secrets(folder, changes)


def _folder(project: Path, sibling: str | None) -> Path:
    return project / _FOLDER / sibling if sibling else project
