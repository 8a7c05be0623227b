"""A model as a service that speaks LibreTranslate's API, with one page to review its work."""
