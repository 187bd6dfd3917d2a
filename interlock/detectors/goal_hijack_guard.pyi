from . import goal_hijack_guard as goal_hijack_guard
