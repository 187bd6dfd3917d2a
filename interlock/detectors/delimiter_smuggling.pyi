from . import delimiter_smuggling as delimiter_smuggling
