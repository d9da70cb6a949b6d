"""The request and response models shared by Python, the command line and HTTP."""
