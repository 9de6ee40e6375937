"""The operator's rules: which one governs a request, and what it then asks for."""
