from . import us_phone_redactor as us_phone_redactor
