"""From Python's values to the words of a command. The command itself judges them."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from numbers import Integral

from . import _native
from ._errors import InputError

# These give no table, or another form of it.
ONLY_FOR_THE_COMMAND = ("format", "slurm", "deal", "help")

# Their values may hold commas, so each is given apart.
REPEATED = ("vary", "by")

# Far more than a command takes, so that an endless iterator is refused like any long list.
LONGEST_LIST = 100_000


def word(value: object) -> str:
    """A value as one would type it. A list has commas."""
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, float):
        # Fifteen digits drop the noise in a value such as 0.1 + 0.2.
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, Iterable):
        return ",".join(map(word, islice(value, LONGEST_LIST)))
    return str(value)


def flags(keywords: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in keywords.items():
        flag = "--" + name.replace("_", "-")
        if name in ONLY_FOR_THE_COMMAND:
            raise InputError(f"{flag} is only for the `ringlab` command; leave out {name}=")
        if value is True:
            words.append(flag)
        elif isinstance(value, Mapping):
            words += [f"{flag}={key}={word(values)}" for key, values in value.items()]
        elif name in REPEATED and isinstance(value, Iterable) and not isinstance(value, str):
            words += [f"{flag}={word(each)}" for each in value]
        elif value is not None and value is not False:
            words.append(f"{flag}={word(value)}")
    return words


def is_text(protocol: str) -> bool:
    """Whether it is the text of a ring file, and no name or path."""
    is_a_line = re.match(r"\W*protocol\s", protocol) is not None and not os.path.exists(protocol)
    return is_a_line or "\n" in protocol.strip()


def protocols(given: Iterable[object], parameters: object) -> tuple[list[str], list[str]]:
    """The names or paths by which a command knows some protocols, and the texts among them."""
    if not isinstance(parameters, Mapping):
        raise InputError('parameters is a dict, such as {"p": 0.3}')
    names: list[str] = []
    # What each name stands for: a text, or else a protocol that ringlab has.
    meanings: dict[str, str | None] = {}
    for protocol in given:
        name, text = word(protocol), None
        if isinstance(protocol, os.PathLike):
            # Without a point or a slash it would be taken for a name.
            name = name if re.search(r"[./\\]", name) else os.path.join(".", name)
        elif is_text(name):
            name, text = _native.name_of(name), name
        base = re.split("[:+]", name)[0].strip().lower()
        if meanings.setdefault(base, text) != text:
            raise InputError(f"two different protocols are named {base}; change the `protocol` line of one")
        names.append(name + "".join(f":{key}={word(value)}" for key, value in parameters.items()))
    return names, [text for text in meanings.values() if text is not None]
