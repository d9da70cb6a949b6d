-- If not null, the whole JSON patch as a Zstandard frame. `patch` then lacks `bio` and `links`.
ALTER TABLE claims ADD COLUMN compressed_patch BLOB;
