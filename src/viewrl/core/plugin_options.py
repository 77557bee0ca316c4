"""Find a misspelt key in `plugin.options`, by reading which keys a single-file plugin's code asks for."""

import ast
import difflib
from functools import cache

from viewrl.core.plugins import PluginSettings


def known_options(plugin: PluginSettings) -> set[str]:
    """The options that the run's single-file plugins ask for by name."""
    return {key for keys, _ in _all_reads(plugin) for key in keys}


def reads_option(plugin: PluginSettings, key: str) -> bool:
    """Code that passes all its options on may read any key, so only a near miss of a known one is ruled out there."""
    known = known_options(plugin)
    passed_on = any(whole for _, whole in _all_reads(plugin))
    return key in known or (passed_on and not difflib.get_close_matches(key, known, cutoff=0.8))


def _all_reads(plugin: PluginSettings) -> list[tuple[set[str], bool]]:
    return [_reads(file.source, file.name if file is plugin.environment else "") for file in plugin.files]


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
    if whole:  # they may fill any parameter or field, or be looked up by any text in the file
        for node in ast.walk(tree):
            match node:
                case ast.arg(arg=key) | ast.AnnAssign(target=ast.Name(id=key)) | ast.Constant(value=str(key)):
                    keys.add(key)
    return keys, whole
