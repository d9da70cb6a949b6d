"""What tests and benchmarks share: data directories, servers, the browser and stand-ins."""
