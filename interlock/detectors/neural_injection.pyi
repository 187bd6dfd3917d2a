from . import neural_injection as neural_injection
