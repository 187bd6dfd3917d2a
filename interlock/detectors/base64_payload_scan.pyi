from . import base64_payload_scan as base64_payload_scan
