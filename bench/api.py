"""The API reference, from the docstrings."""

import inspect
import re

import fastsnake as fs

_MODULES = "compat", "linalg", "methods", "native", "study"


def _signature(thing):
    try:
        parameters = inspect.signature(thing).parameters.values()
    except ValueError:
        return ""
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(bare)))


def _text(thing):
    """Without its examples, and with each section as a list."""
    prose, *parts = re.split(r"\n*^(\w+)\n-+\n", inspect.cleandoc(thing.__doc__ or ""), flags=re.MULTILINE)
    lines = [prose.partition(">>>")[0].strip()] * (not re.match(r"\w+\(", prose))
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        if title != "Examples":
            items = (item.strip().partition("\n") for item in re.split(r"\n(?=\S)", body))
            lines.append(
                "\n".join(
                    f"- {f'{title} ' * title.startswith('R')}`{head}` {' '.join(rest.split())}".strip()
                    for head, _, rest in items
                )
            )
    return "\n\n".join(filter(None, lines))


def _entry(name, thing):
    is_enum = inspect.isclass(thing) and issubclass(thing, str)
    yield f"### `{name}`"
    yield f"`{name}{_signature(thing)}`" * (not is_enum)
    yield _text(thing)
    for member, value in inspect.getmembers(thing) if inspect.isclass(thing) and not is_enum else ():
        code = value.fget if isinstance(value, property) else value
        if (
            not member.startswith("_")
            and inspect.isroutine(code)
            and str(getattr(code, "__module__", "")).startswith("fastsnake")
        ):
            yield f"**`.{member}{'' if isinstance(value, property) else _signature(code)}`** {_text(code)}".strip()


def reference():
    homes = {"": (fs, [name for name in fs.__all__ if name not in _MODULES])}
    homes |= {f"{name}.": (getattr(fs, name), getattr(fs, name).__all__) for name in _MODULES}
    parts = []
    for prefix, (module, names) in homes.items():
        parts.append(f"## `fastsnake{'.' * bool(prefix)}{prefix[:-1]}`")
        for name in sorted(names, key=str.casefold):
            if inspect.isfunction(thing := getattr(module, name)) or (
                inspect.isclass(thing) and thing.__module__.startswith("fastsnake")
            ):
                parts += _entry(prefix + name, thing)
    return "\n\n".join(filter(None, parts))


def figures():
    return {"api": reference()}
