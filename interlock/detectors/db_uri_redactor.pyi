from . import db_uri_redactor as db_uri_redactor
