from . import secret_redactor as secret_redactor
