from . import provenance_origin_tag as provenance_origin_tag
