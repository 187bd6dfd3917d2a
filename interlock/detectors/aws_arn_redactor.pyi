from . import aws_arn_redactor as aws_arn_redactor
