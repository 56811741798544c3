"""YAML files as untyped text values by dotted key, so that each caller applies its own types."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import yaml

from sourceseek_ros.errors import BadInput

MAX_BYTES = 200_000  # bounds the parse time; a scenario has a few kB
_MAX_DEPTH = 8  # levels of nesting; an alias can refer to its own ancestor
_MAX_NODES = 50_000  # keys and items of lists; aliases can multiply them exponentially
# Text from a web page has no-break spaces. YAML allows tabs between tokens; PyYAML does not.
_SPACE_EQUIVALENTS = re.compile("\N{NO-BREAK SPACE}|(?<=\\S) *\t[ \t]*")


class Entry(NamedTuple):
    value: str | list[str]
    line: int  # of the key, from 1


def read_entries(path: Path) -> dict[str, Entry]:
    """Return the file's values by dotted key. A mapping may be repeated, but a key may not."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise BadInput(f"{path}: exceeds the limit of {MAX_BYTES:,} bytes for a YAML file")
        root = yaml.compose(_decode_text(content), Loader=yaml.SafeLoader)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line_number = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{path}, line {line_number}: not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise BadInput(
            f"{path}: not a YAML file in UTF-8: {error.reason} at offset {error.position}"
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(f"{path}: not a YAML file: {str(error).splitlines()[0]}") from None
    if not isinstance(root, yaml.MappingNode):
        raise BadInput(f"{path}: expected YAML lines of the form 'name: value'")
    entries: dict[str, Entry] = {}
    _flatten_mapping(path, root, (), entries, _MAX_NODES)
    return entries


def resolve_entry_path(yaml_path: Path, text: str) -> Path:
    """Return the path `text` in the file `yaml_path`. It may have Windows separators."""
    return yaml_path.parent / os.path.expanduser(text.replace("\\", "/"))


def _decode_text(content: bytes) -> str:
    text = yaml.reader.Reader(content).prefix(len(content)).removesuffix("\0")
    return "\n".join(_SPACE_EQUIVALENTS.sub(" ", line.rstrip()) for line in text.split("\n"))


def _flatten_mapping(
    path: Path,
    mapping: yaml.MappingNode,
    parent_names: tuple[str, ...],
    entries: dict[str, Entry],
    node_budget: int,
) -> int:
    """Add the leaves of `mapping` to `entries`, with `parent_names` as the key prefix.

    Returns what remains of `node_budget`, after one for each key and each item of a list.
    """
    for key_node, value_node in mapping.value:
        name, line_number = key_node.value, key_node.start_mark.line + 1
        if not isinstance(name, str):
            raise BadInput(f"{path}, line {line_number}: a key must be a name")
        names = (*parent_names, name.strip())
        key, location = ".".join(names), f"{path}, line {line_number}"
        node_budget -= 1 + len(value_node.value) * isinstance(value_node, yaml.SequenceNode)
        if len(names) > _MAX_DEPTH or node_budget < 0:
            raise BadInput(
                f"{location}: too many or too deeply nested entries "
                f"(the limits are {_MAX_NODES:,} entries and {_MAX_DEPTH} levels)"
            )
        if key in entries:
            raise BadInput(f"{location}: {name} is already given on line {entries[key].line}")
        if isinstance(value_node, yaml.MappingNode):
            node_budget = _flatten_mapping(path, value_node, names, entries, node_budget)
        elif isinstance(value_node, yaml.ScalarNode):
            entries[key] = Entry(value_node.value, line_number)
        elif all(isinstance(item, yaml.ScalarNode) for item in value_node.value):
            entries[key] = Entry([item.value for item in value_node.value], line_number)
        else:
            raise BadInput(f"{location}: {name} must be a flat list, such as [0, 0, 4, 0]")
    return node_budget
