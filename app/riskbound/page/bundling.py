"""Bundles JavaScript modules into one script, so that the page needs no build step.

Supports `import { a } from`, `import * as a from`, `export { a } from`, and `export` before a
declaration. Each module has its own block scope. Circular imports are not supported.
"""

import re
from pathlib import Path

_IMPORT_OR_REEXPORT = re.compile(
    r"^(?P<keyword>import|export) (?:\{(?P<names>[^}]*)\}|\* as (?P<namespace>\w+)) "
    r'from "(?P<path>.+)";$',
    re.MULTILINE,
)
_EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) (\w+))", re.MULTILINE)


def bundle_modules(entry: Path) -> str:
    modules: dict[Path, str] = {}
    _add_module(entry.resolve(), modules)
    return "\n".join(["const modules = [];", *modules.values()])


def _add_module(path: Path, modules: dict[Path, str]) -> int:
    """Add the module at `path` to `modules` after its imports, and return its index."""
    if path not in modules:
        source = path.read_text(encoding="utf-8")
        exported = _EXPORT.findall(source)

        def to_binding(match: re.Match[str]) -> str:
            index = _add_module((path.parent / match["path"]).resolve(), modules)
            if match["keyword"] == "export":
                exported.extend(re.findall(r"\w+", match["names"]))
            target = match["namespace"] or f"{{{match['names']}}}"
            return f"const {target} = modules[{index}];"

        body = _IMPORT_OR_REEXPORT.sub(to_binding, _EXPORT.sub("", source))
        modules[path] = f"{{\n{body}modules.push({{ {', '.join(exported)} }});\n}}"
    return list(modules).index(path)
