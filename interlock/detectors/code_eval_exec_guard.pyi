from . import code_eval_exec_guard as code_eval_exec_guard
