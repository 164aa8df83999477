"""completion/complete: suggests values for an argument of a prompt or a template."""

from .. import core
from ..base.codec import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.declaration import Argument
    from ..core.request import Request
    from ..hints import Json

PAGEABLE = True


def _complete(request: "Request") -> "Json":
    reference, argument = request.need("ref", dict), request.need("argument", dict)
    name, typed = argument.get("name"), argument.get("value") or ""
    if type(name) is not str or type(typed) is not str:
        raise core.failures.invalid_param(request, "argument")
    declared = _find(request, reference, name)
    offered = (declared.complete or declared.choices or ()) if declared else ()
    offered = offered(typed) if callable(offered) else offered
    values, total = [], 0
    for each in offered:
        text = each if type(each) is str else encode(each).decode()
        if text.lower().startswith(typed.lower()):
            total += 1
            if total <= 100:
                values.append(text)
    return {"completion": {"values": values, "total": total, "hasMore": total > 100}}


def _find(request: "Request", reference: "Json", name: str) -> "Argument | None":
    catalogs, kind = request.server.catalogs, reference.get("type")
    key = reference.get("name" if kind == "ref/prompt" else "uri")
    entry = None
    if type(key) is str and kind in ("ref/prompt", "ref/resource"):
        where = "prompts" if kind == "ref/prompt" else "templates" if "{" in key else "resources"
        entry = where in catalogs and catalogs[where].get(key)
    if not entry:
        raise core.failures.invalid_param(request, "ref")
    # MCP has no reference to a tool, so a tool's argument is found by its name alone.
    for each in map(catalogs["tools"].fetched, [entry] + catalogs["tools"].entries):
        for argument in () if isinstance(each.signature, dict) else each.signature:
            if argument.name == name:
                return argument
    return None


METHODS = {"completion/complete": _complete}
