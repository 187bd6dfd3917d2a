"""Every installed pack's detectors: `interlock.detectors.<name>` is the factory, and also a module that holds it."""

from ._importer import open_namespace

open_namespace()
