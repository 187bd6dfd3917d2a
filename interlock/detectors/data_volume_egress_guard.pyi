from . import data_volume_egress_guard as data_volume_egress_guard
