from . import system_prompt_extraction as system_prompt_extraction
