"""The state store on Redis: shared between hosts."""

from __future__ import annotations

import json
import logging
import os
import re
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import ceil
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from interlock_core import PolicyError
from interlock_core.model.errors import StoreError, UnreachableError
from interlock_core.state.store import ROUNDING

FORMAT = 1
POLL_SECONDS = 0.25

_PREFIX = f"interlock:{FORMAT}:"
_log = logging.getLogger("interlock")
_TIMEOUT = 0.5
_REST_SECONDS = 0.25  # after a failure, calls are refused without trying

# A budget is a sum, and in a sliding window also a set of "id amount" by expiry. Time is Redis's, so hosts agree on it.
# An id ends with "/window", which tells when the charge was made.
_EXPIRE = """
local clock = redis.call('TIME')
local now = clock[1] * 1000 + clock[2] / 1000
local spent = tonumber(redis.call('GET', KEYS[1]) or 0)
for _, charge in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', now)) do
    spent = math.max(spent - string.match(charge, ' (.*)'), 0)
end
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
local function keep(sum) redis.call('SET', KEYS[1], string.format('%.17g', sum), 'XX', 'KEEPTTL') end
"""
_RESERVE = f"""{_EXPIRE}
local amount, limit, window = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
-- After the clock is set back, a charge dated past the next window goes, and no other outlasts that window.
local last = now + window
local ahead = window > 0 and redis.call('ZRANGEBYSCORE', KEYS[2], last + 1, '+inf', 'WITHSCORES') or {{}}
for at = 1, #ahead, 2 do
    local its_window, its_amount = string.match(ahead[at], '/(%d+) (.*)')
    if its_window and ahead[at + 1] - its_window > last then
        spent = math.max(spent - its_amount, 0)
        redis.call('ZREM', KEYS[2], ahead[at])
    else
        redis.call('ZADD', KEYS[2], last, ahead[at])
    end
end
if not (spent + amount <= limit + {ROUNDING}) then keep(spent) return 0 end
redis.call('SET', KEYS[1], string.format('%.17g', spent + amount))
if window > 0 then
    redis.call('ZADD', KEYS[2], last, ARGV[1] .. ' ' .. ARGV[2])
    redis.call('PEXPIRE', KEYS[1], ARGV[4])
    redis.call('PEXPIRE', KEYS[2], ARGV[4])
end
return 1
"""
_REFUND = f"""{_EXPIRE}
if ARGV[3] == '0' or redis.call('ZREM', KEYS[2], ARGV[1] .. ' ' .. ARGV[2]) == 1 then spent = spent - ARGV[2] end
if spent > 0 then keep(spent) else redis.call('DEL', KEYS[1]) end
"""
_EXTEND = """
local start = tonumber(ARGV[1])
if start > redis.call('LLEN', KEYS[1]) then start = 0 end
local earlier = start < 0 and {} or redis.call('LRANGE', KEYS[1], start, -1)
for at = 3, #ARGV do redis.call('RPUSH', KEYS[1], ARGV[at]) end
if #ARGV > 2 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return {earlier, redis.call('LLEN', KEYS[1])}
"""
_SWAP = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
if ARGV[2] == '' then redis.call('DEL', KEYS[1])
elseif ARGV[3] == '0' then redis.call('SET', KEYS[1], ARGV[2])
else redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
return 1
"""


class RedisStore:
    """It connects when first needed. Nothing is retried, since a charge whose reply was lost may have been made."""

    reach = "hosts"

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self.name = f"Redis at {parts.netloc.rpartition('@')[2] or parts.path}"
            self.address = f"{self.name} {parts.path.strip('/') or 0}"  # tells fleets apart, and holds no password
            self._url = url
            self._connect()
            if parts.scheme != "unix" and not re.fullmatch(r"/?\d*", parts.path):
                raise ValueError
        except ValueError:  # its text may quote the password
            raise PolicyError("state: the URL must be like redis://[:PASSWORD@]HOST[:PORT][/DATABASE]") from None
        self._failure, self._failed_until = "", 0.0
        self._watched: dict[str, Any] = {}
        self._polled_at, self._poller, self._has_warned = 0.0, 0, False

    def get(self, key: str) -> Any:
        with self._reaching():
            return json.loads(self._redis.get(_value(key)) or "null")

    def watched(self, key: str) -> Any:
        """The value as it was a moment ago, with no round trip. While Redis fails, the last one known, if any."""
        if key not in self._watched or self._poller != os.getpid() or time.monotonic() - self._polled_at > 0.9:
            self._watched.setdefault(key, UnreachableError(f"{self.name} is unreachable"))
            self._poll()
        if self._poller != os.getpid():
            self._poller = os.getpid()
            threading.Thread(target=_keep_polling, args=(weakref.ref(self),), daemon=True).start()
        if isinstance(value := self._watched[key], StoreError):
            raise type(value)(*value.args)
        return value

    def items(self, prefix: str) -> dict[str, Any]:
        with self._reaching():
            keys = sorted(set(self._redis.scan_iter(re.sub(r"[][*?\\]", r"\\\g<0>", _value(prefix)) + "*", count=1000)))
            found = zip(keys, self._redis.mget(keys) if keys else (), strict=True)
            return {key.decode().removeprefix(_value("")): json.loads(text) for key, text in found if text}

    def update(self, key: str, change: Callable[[Any], Any], ttl: float | None = None) -> Any:
        with self._reaching():
            while True:
                value = change(json.loads((old := self._redis.get(_value(key)) or b"") or "null"))
                if self._swap([_value(key)], [old, "" if value is None else json.dumps(value), _milliseconds(ttl)]):
                    if key in self._watched:
                        self._watched[key] = value
                    return value

    def extend(self, key: str, items: Sequence[Any], start: int | None, ttl: float) -> tuple[list[Any], int]:
        with self._reaching():
            earlier, length = self._extend(
                [f"{_PREFIX}list:{key}"], [-1 if start is None else start, _milliseconds(ttl), *map(json.dumps, items)]
            )
        return [json.loads(text) for text in earlier], length

    def reserve(self, key: str, amount: float, limit: float, per: float | None = None) -> Callable[[], None] | None:
        keys, window = [f"{_PREFIX}sum:{key}", f"{_PREFIX}charges:{key}"], _milliseconds(per)
        owed = [[f"{os.urandom(8).hex()}/{window}", repr(float(amount))]]
        with self._reaching():
            if not self._reserve(keys, [*owed[0], repr(float(limit)), window]):
                return None

        def refund() -> None:
            with suppress(IndexError, StoreError), self._reaching():  # a lost refund only leaves the budget stricter
                self._refund(keys, [*owed.pop(), window])

        return refund

    def close(self) -> None:
        self._poller = -1
        _disconnect_own(self._process, self._redis.connection_pool)

    def _connect(self) -> None:
        """Each process has its own pool, since a fork may catch another thread holding the pool's lock."""
        timeouts = {"socket_timeout": _TIMEOUT, "socket_connect_timeout": _TIMEOUT}
        pool = redis.ConnectionPool.from_url(self._url, retry=Retry(NoBackoff(), 0), max_connections=2**16, **timeouts)
        self._redis: Any = redis.Redis(connection_pool=pool)
        scripts = map(self._redis.register_script, (_RESERVE, _REFUND, _EXTEND, _SWAP))
        self._reserve, self._refund, self._extend, self._swap = scripts
        self._process = os.getpid()
        weakref.finalize(self, _disconnect_own, self._process, pool).atexit = False

    def _poll(self) -> None:
        self._polled_at = time.monotonic()
        for key, known in list(self._watched.items()):
            try:
                self._watched[key] = self.get(key)
                self._has_warned = False
            except StoreError as error:
                if not self._has_warned:
                    self._has_warned = True
                    _log.warning("%s, so a change of the fleet's mode cannot reach this process", str(error))
                if isinstance(known, StoreError):
                    self._watched[key] = type(error)(*error.args)  # without the traceback, which holds this store
        self._polled_at = time.monotonic()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        if time.monotonic() < self._failed_until:
            raise UnreachableError(self._failure)
        if self._process != os.getpid():
            self._connect()
        try:
            yield
        except redis.AuthenticationError:
            raise StoreError(f"{self.name} refused the password") from None
        except (redis.ConnectionError, redis.TimeoutError):
            raise self._unreachable("is unreachable") from None
        except redis.RedisError as error:
            # After a failover, open connections stay with the old primary. Redis 6 words the error of a script itself.
            if isinstance(error, redis.ReadOnlyError) or re.search(r"-READONLY|^MASTERDOWN|MASTER is down", str(error)):
                self._redis.connection_pool.disconnect(inuse_connections=False)
                raise self._unreachable("is a replica, as after a failover") from None
            raise StoreError(f"{self.name} refused: {str(error)[:100]}") from None

    def _unreachable(self, how: str) -> UnreachableError:
        self._failure, self._failed_until = f"{self.name} {how}", time.monotonic() + _REST_SECONDS
        return UnreachableError(self._failure)


def _keep_polling(reference: weakref.ref[RedisStore]) -> None:
    while True:
        time.sleep(POLL_SECONDS)
        if (store := reference()) is None or store._poller != os.getpid():
            return
        store._poll()
        del store


def _disconnect_own(process: int, pool: redis.ConnectionPool) -> None:
    if process == os.getpid():
        pool.disconnect()


def _value(key: str) -> str:
    return f"{_PREFIX}value:{key}"


def _milliseconds(seconds: float | None) -> int:
    return ceil(min(seconds, 1e10) * 1000) if seconds else 0
