"""From a mapping's key to the value that it holds. Keys are cheap to watch, since the core remembers quiet ones."""

from collections.abc import Set
from dataclasses import replace

from interlock_core import Role, Value, values


def held_by(key: Value) -> Value | None:
    """The text under `key`, if that is a key and holds text or a whole number."""
    if type(item := key.item) is int and item.bit_length() < 200:
        item = str(item)
    if key.trail is None or not isinstance(item, str):
        return None
    above, name = key.trail
    return replace(key, text=item, trail=(above, name.key))


def has_role(value: Value, roles: Set[Role]) -> bool:
    """Whether text in this place has one of `roles`. The role KEY does not say what the key is inside of."""
    if value.role is not Role.KEY:
        return True
    alone: object = value.text
    for key in reversed(value.keys):
        alone = {key: alone}
    return isinstance(alone, dict) and bool(values(replace(value.event, args=alone), roles))
