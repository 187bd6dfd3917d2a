from . import pickle_deser_guard as pickle_deser_guard
