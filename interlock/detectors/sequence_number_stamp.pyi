from . import sequence_number_stamp as sequence_number_stamp
