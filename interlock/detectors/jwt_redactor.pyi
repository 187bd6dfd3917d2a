from . import jwt_redactor as jwt_redactor
