from . import ssn_redactor as ssn_redactor
