from . import rag_source_allowlist as rag_source_allowlist
