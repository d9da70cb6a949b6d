"""The HTTP server: a supervisor process, and workers that run the Flask app on granian."""
