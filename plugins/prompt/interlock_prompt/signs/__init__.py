"""The signs of jailbreaks, which the detectors of arguments look for."""

from ..signatures.overrides import OVERRIDES
from .jailbreaks import PERSONAS, UNSHACKLING

JAILBREAK = (*OVERRIDES, *PERSONAS, *UNSHACKLING)
