from . import iban_redactor as iban_redactor
