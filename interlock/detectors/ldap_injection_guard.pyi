from . import ldap_injection_guard as ldap_injection_guard
