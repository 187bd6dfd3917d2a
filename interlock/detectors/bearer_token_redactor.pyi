from . import bearer_token_redactor as bearer_token_redactor
