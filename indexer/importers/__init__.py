"""Importers: reading artists, tags and listening histories from files into the catalogue."""

from tagaura.parsing.text_stream import ParseOptions

from .catalogue_writer import ImportResult, import_files
from .file_reader import DateWindow

__all__ = ["DateWindow", "ImportResult", "ParseOptions", "import_files"]
