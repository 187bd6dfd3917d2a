from . import slack_webhook_redactor as slack_webhook_redactor
