from . import google_api_key_redactor as google_api_key_redactor
