from . import jailbreak_detector as jailbreak_detector
