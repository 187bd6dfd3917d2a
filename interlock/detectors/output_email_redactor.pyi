from . import output_email_redactor as output_email_redactor
