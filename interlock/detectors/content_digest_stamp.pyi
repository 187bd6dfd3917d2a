from . import content_digest_stamp as content_digest_stamp
