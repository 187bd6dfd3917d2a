from . import stripe_key_redactor as stripe_key_redactor
