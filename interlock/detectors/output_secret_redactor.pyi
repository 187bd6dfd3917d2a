from . import output_secret_redactor as output_secret_redactor
