from . import email_pii_redactor as email_pii_redactor
