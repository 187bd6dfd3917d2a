from . import event_hmac_stamp as event_hmac_stamp
