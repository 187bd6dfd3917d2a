from . import s3_presigned_redactor as s3_presigned_redactor
