from . import pem_private_key_redactor as pem_private_key_redactor
