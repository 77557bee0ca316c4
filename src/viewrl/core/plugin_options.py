"""Find a misspelt key in `plugin.options`, by reading which keys a single-file plugin's code asks for."""

import ast
import difflib
import sys
from functools import cache

from viewrl.core.plugins import PluginSettings

_READ_NO_OPTIONS = {"viewrl", "torch", "numpy", "gymnasium", "PIL", *sys.stdlib_module_names}


def known_options(plugin: PluginSettings) -> set[str]:
    """The options that the run's single-file plugins ask for by name."""
    return {key for keys, _ in _all_reads(plugin) for key in keys}


def reads_option(plugin: PluginSettings, key: str) -> bool:
    """Where code passes its options on, any key may be read, and only a near miss of a known one is ruled out."""
    known = known_options(plugin)
    passed_on = any(whole for _, whole in _all_reads(plugin))
    return key in known or (passed_on and not difflib.get_close_matches(key, known, cutoff=0.8))


def _all_reads(plugin: PluginSettings) -> list[tuple[set[str], bool]]:
    reads = [_reads(file.source, file.name if file is plugin.environment else "") for file in plugin.files]
    return reads + [_reads(source, "") for folder in plugin.cards.values() for source in folder.sources.values()]


@cache
def _reads(source: str, factory: str) -> tuple[set[str], bool]:
    """The keys that the code reads by name, and whether it also uses the options as a whole.

    The options are any attribute called `options`, a name that one is assigned to, and the second parameter of an
    environment's `factory`.
    """
    tree = ast.parse(source)
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    names, whole = set(), False
    for definition in tree.body:
        if isinstance(definition, ast.FunctionDef | ast.ClassDef) and definition.name == factory:
            parameters = definition.args.args[1:2] if isinstance(definition, ast.FunctionDef) else []
            names |= {parameter.arg for parameter in parameters}
            whole = not parameters

    def holds_options(node: ast.AST) -> bool:
        is_options = isinstance(node, ast.Attribute) and node.attr == "options"
        return is_options or (isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) in names)

    aliases = [node for node in ast.walk(tree) if isinstance(node, ast.Assign) and holds_options(node.value)]
    names |= {ast.unparse(target) for alias in aliases for target in alias.targets}
    keys: set[str] = set()
    for use in filter(holds_options, ast.walk(tree)):
        if parents[use] in aliases:
            continue
        match parents[use], parents.get(parents[use]):
            case ast.Subscript(slice=ast.Constant(value=str(key))), _:
                keys.add(key)
            case ast.Compare(left=ast.Constant(value=str(key)), ops=[ast.In() | ast.NotIn()]), _:
                keys.add(key)
            case ast.Attribute(attr="get"), ast.Call(args=[ast.Constant(value=str(key)), *_]):
                keys.add(key)
            case _:
                whole = True
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        if any(keyword.arg is None and holds_options(keyword.value) for keyword in call.keywords):
            keys |= _parameters(tree, ast.unparse(call.func))
    return keys, whole or _imports_other_code(tree)


def _parameters(tree: ast.Module, name: str) -> set[str]:
    """The parameters and fields of the file's function or class of this name, which `**options` can fill."""
    names = set()
    for definition in ast.walk(tree):
        if isinstance(definition, ast.FunctionDef | ast.ClassDef) and definition.name == name:
            for node in ast.walk(definition):
                match node:
                    case ast.arg(arg=key) | ast.AnnAssign(target=ast.Name(id=key)):
                        names.add(key)
    return names


def _imports_other_code(tree: ast.Module) -> bool:
    """An unknown package may read the options from the settings that it is given."""
    modules = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and not node.level]
    return any(module.partition(".")[0] not in _READ_NO_OPTIONS for module in modules)
