from . import unicode_tag_injection as unicode_tag_injection
