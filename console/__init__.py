"""The web pages. They read through the services of the API, and write through the API itself."""
