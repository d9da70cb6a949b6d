"""Hooks and WSGI layers that apply to every request. One that is not configured is omitted."""
