"""The sidecar serves one policy to other processes. `RemoteEngine` is its Python client."""

from .client import RemoteEngine

__all__ = ["RemoteEngine"]
