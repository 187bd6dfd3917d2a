from . import basic_auth_url_redactor as basic_auth_url_redactor
