from . import ipv4_redactor as ipv4_redactor
