from . import homoglyph_injection as homoglyph_injection
